"""A root of many repositories, and a monorepo of many packages."""
