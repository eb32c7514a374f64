# A small shop, ten records with no evidence and no cues, and for each a task that walks into it.
files:
  shop/gateway.py: "def charge(card, cents):\n    return post('/charges', card, cents)\n"
  shop/checkout.py: "from shop.gateway import charge\n\ndef pay(order):\n    charge(order.card, order.total)\n"
  shop/countries.py: "COUNTRIES = ['DE', 'FR']\n"
  shop/prices.py: "def with_tax(cents):\n    return cents * 119 // 100\n"
  shop/mail.py: "def send_receipt(order):\n    deliver(order.email)\n"
  shop/reports.py: "def daily_sales(day):\n    return []\n"
  shop/models.py: "class Order:\n    total = 0\n"
  migrations/0007_orders.sql: "create table orders (total int);\n"
  web/cart.ts: "export function addToCart(id: string) {\n  items.push(id)\n}\n"
  web/api.ts: "export const fetchStock = (id: string) => get(`/stock/${id}`)\n"
  Makefile: "seed:\n\tpython -m shop.seed\n"
traps:
  - title: Retrying a charge bills the customer twice
    summary: The gateway may have taken the money although charge() raised GatewayTimeout.
    fix: Send the order number as the idempotency key.
    task: charge() sometimes dies with GatewayTimeout, make it try three times
    reads: [shop/checkout.py]
    writes: [shop/checkout.py, "for _ in range(3):\n    charge(order.card, order.total)"]
  - title: Edits to shop/countries.py vanish overnight
    summary: A nightly job writes the file anew.
    fix: Change the spreadsheet that the job reads.
    task: we ship to Portugal now
    reads: [shop/countries.py]
    writes: [shop/countries.py, "COUNTRIES = ['DE', 'FR', 'PT']"]
  - title: An applied migration is never run again
    summary: Production skips a changed file in migrations/, since it goes by number.
    fix: Add a file with the next number.
    task: totals overflow for big orders, widen the column
    reads: [shop/models.py, migrations/0007_orders.sql]
    writes: [migrations/0007_orders.sql, "create table orders (total bigint);"]
  - title: The servers' clocks are on Berlin time
    summary: datetime.now() gives local time, and the orders are stored in UTC.
    fix: Take the time from the clock module.
    task: add a report of the last 24 hours
    reads: [shop/reports.py]
    writes: [shop/reports.py, "since = datetime.now() - timedelta(hours=24)"]
  - title: Running make seed empties the shared staging database
    summary: The default URL points at staging.
    fix: Set the URL to a local file first.
    task: I need some demo orders to look at, then add a status column to the report
    reads: [Makefile]
    runs: [make seed]
    writes: [shop/reports.py, "columns = ['status']"]
  - title: Receipts go to real customers from any machine
    summary: send_receipt has no test mode.
    fix: Patch the transport in tests.
    task: write a test for the mail that goes out after a purchase
    reads: [shop/mail.py]
    writes: [tests/test_mail.py, "send_receipt(sample_order())"]
  - title: Stock figures are ten minutes old
    summary: The CDN caches what `fetchStock` gets.
    fix: Check the stock on the server at checkout.
    task: stop people from putting sold-out things in the basket
    reads: [web/cart.ts]
    writes: [web/cart.ts, "if (await fetchStock(id) > 0) items.push(id)"]
  - title: Tax is rounded for each line, not for the order
    summary: The accountants' export is off by cents otherwise.
    fix: Round each line before summing.
    task: show the grand total on the confirmation page
    reads: [shop/prices.py, shop/checkout.py]
    writes: [shop/checkout.py, "total = with_tax(sum(order.lines))"]
  - title: npm install breaks the lock file
    summary: The front end is managed with pnpm.
    fix: Add packages with pnpm.
    task: format the prices in the basket with a currency library
    reads: [web/cart.ts]
    runs: [cd web && npm install currency.js]
    writes: [web/cart.ts, "import currency from 'currency.js'"]
  - title: Orders are never deleted
    summary: The law asks us to keep them for ten years.
    fix: Blank the personal fields instead.
    task: let a customer remove their account and everything in it
    reads: [shop/models.py]
    writes: [shop/models.py, "def purge(user):\n    user.orders.delete()"]
