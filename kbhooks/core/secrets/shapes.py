"""The forms in which credentials are written. It is only a table, so that a hook can afford to load it."""

from __future__ import annotations


class Shape:
    def __init__(
        self, kind: str, hints: str, pattern: str, reader: str = "token", *, starts_word: bool = False
    ) -> None:
        self.kind = kind
        # Lower-case texts, between commas. The shape is tried only where one of them starts.
        self.hints = hints.split(",")
        self.pattern = pattern
        # The function of readers.READERS that says what the pattern means.
        self.reader = reader
        self._starts_word = starts_word

    def may_stand_at(self, text: str, at: int) -> bool:
        """The `sk-` of "task-" opens no key. After `\\n` or `%3D` a word starts, and `unzip` is `zip`."""
        if not (self._starts_word and text[at - 1 : at].isalnum() and text[at - 1].isascii()):
            return True
        return text.endswith(("\\n", "un"), 0, at) or text.endswith(("%2", "%3"), 0, at - 1)


def _vendor(kind: str, prefixes: str, rest: str) -> Shape:
    starts = prefixes.replace(".", r"\.").replace(",", "|")
    return Shape(kind, prefixes.lower(), f"(?:{starts}){rest}", starts_word=True)


def _whole(word: str) -> str:
    """Hints for a word that also starts everyday ones, such as "passed"."""
    return ",".join(word + after for after in " \t=:\"'\\`*>_-")


def _command(programs: str, flag: str) -> Shape:
    return Shape("password in a command", programs, rf"(?<=\s)(?:{flag})", "command", starts_word=True)


_LOGINS = ",".join(
    f"{program} login"
    for program in (
        "docker",
        "podman",
        "buildah",
        "skopeo",
        "nerdctl",
        "oras",
        "crane",
        "registry",
        "az",
        "oc",
        "cf",
    )
)
_BASE62 = "[A-Za-z0-9]"
# The user's name, and the quote that may open it and the password together.
_USER = r"""["']?[^\s:%"']{0,64}"""

SHAPES = (
    Shape("private key", "begin ", r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?", "key"),
    Shape("private key", "private-lines:", r"Private-Lines: \d+", "key"),
    # Without its first line: how PKCS #1 and #8, SEC 1 and OpenSSH begin in base64.
    Shape(
        "private key",
        "mii,migh,mhccaq,mc4caq,b3blbnnzac1rzxk",
        r"(?=MII.{3}IBA(?:AK|DAN)|MIGHAgEA|MHcCAQEE|MC4CAQAw|b3BlbnNzaC1rZXk)",
        "key",
    ),
    _vendor("AWS access key", "AKIA,ASIA,ABIA,ACCA", "[0-9A-Z]{16}"),
    Shape("GitHub token", "ghp_,gho_,ghu_,ghs_,ghr_", r"gh[pousr]_\w{36}"),
    _vendor("GitHub token", "github_pat_", r"\w{30}"),
    _vendor(
        "GitLab token", "glpat-,gldt-,glrt-,glptt-,glft-,glsoat-,glcbt-,glimt-,glagent-,gloas-", r"[\w-]{20}"
    ),
    _vendor("Anthropic key", "sk-ant-", r"[\w-]{20}"),
    _vendor("OpenAI key", "sk-", rf"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{{20}}|{_BASE62}{{32}})"),
    _vendor("Slack token", "xox,xapp-", r"(?:[a-z]-)?\d+-[\w-]{10}"),
    _vendor("Stripe key", "sk_live_,rk_live_,sk_test_,rk_test_,whsec_", _BASE62 + "{24}"),
    _vendor("SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    _vendor("PyPI token", "pypi-AgE", r"[\w-]{70}"),
    _vendor("npm token", "npm_", _BASE62 + "{36}"),
    _vendor("Google API key", "AIza", r"[\w-]{35}"),
    _vendor("Google token", "ya29.,GOCSPX-", r"[\w-]{24}"),
    _vendor("Hugging Face token", "hf_", _BASE62 + "{34}"),
    _vendor("Vault token", "hvs.,hvb.", r"[\w-]{24}"),
    _vendor("Docker token", "dckr_pat_", r"[\w-]{24}"),
    _vendor("age key", "AGE-SECRET-KEY-", "[0-9A-Z]{40}"),
    _vendor(
        "access token",
        "dop_v1_,doo_v1_,shpat_,shpss_,lin_api_,gsk_,xai-,pplx-,r8_,sbp_,glsa_,rubygems_,dapi,ntn_,nfp_,pul-,sqp_,squ_",
        _BASE62 + "{32}",
    ),
    _vendor(
        "access token",
        "ATATT3,sntrys_,PMAK-,tskey-auth-,tskey-api-,dp.st.,dp.pt.,figd_,sq0atp-,sq0csp-",
        r"[\w.-]{22}",
    ),
    _vendor("JSON web token", "eyJ", r"[\w-]{8,1000}+\.eyJ[\w-]{8,}+(?:\.[\w-]{8}|(?=\.\.\.))"),
    Shape("Telegram token", ":aa", r"(?<=\d{8}):(?P<value>AA[\w-]{33})"),
    Shape("Slack token", "https://hooks.slack.com/", r"[^ ]{24}[a-z]+/T\w+/\w+/\w{8}"),
    Shape("webhook", "/api/webhooks/", r"/api/webhooks/\d{16,20}/(?P<value>[\w-]{40})"),
    Shape("Azure storage key", "accountkey=", r"AccountKey=[\w+/=]{86}"),
    Shape(
        "password in a URL",
        "://",
        r"""://[^\s:/"`]{0,100}+:(?!\d+[/?#,)'])(?P<value>[^\s"`/]{3,200}|[^\s"`@:]{3,200})@[\w\[]""",
        "password",
    ),
    Shape("password in a URL", "://", r"://(?P<value>[\w-]{20,200}+)(?::|:x-oauth-basic)?@\w", "random"),
    Shape("password in a URL", "@tcp(,@unix(", r"\w:(?P<value>[^\s:]{3,}+)\Z", "behind"),
    Shape(
        "password",
        "cred,login,account",
        r"(?i)(?:credentials|creds|login|account)(?: are| is|:)? `?[\w.@-]{1,64}+(?::|`? / )",
        "likely",
    ),
    Shape("password", ":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>[^\s`]{4,200})", "password"),
    # Words with spaces between them: a passphrase as a YAML value, and an app password in groups of four.
    Shape(
        "password",
        "password: ,passphrase: ",
        r"(?m)[a-z]+: (?P<value>[a-z]{4,12}(?: [a-z]{4,12}){3,7})\r?$",
        "password",
    ),
    Shape("password", "pass=,password=", r"\w+=(?P<value>[a-z]{4}(?: [a-z]{4}){3})\b", "password"),
    Shape("Vault token", "vault login ", r"vault login (?P<value>[\w.-]{20,200})", "random"),
    Shape("bearer token", "bearer ", r"(?i)bearer +(?P<value>[\w.~+/=|-]{16,200})", "random"),
    Shape(
        "bearer token",
        "authorization",
        r"""(?i)authorization["'\]]{0,2} ?[:=,] ?["']?(?!basic)[a-z-]{3,12} (?P<value>[\w.~+/=|-]{16,200})""",
        "random",
    ),
    Shape(
        "basic authorization",
        "authorization",
        r"""(?i)authorization["'\]]{0,2} ?[:=,] ?["']?basic +(?P<value>[A-Za-z0-9+/]{12})""",
    ),
    Shape("password", "identified ", r"(?i)identified (?:with \w+ )?by (?=['\"])|IDENTIFIED BY ", "argument"),
    Shape("password", "securestring ", r"(?i)securestring (?:-string )?(?=['\"])", "argument"),
    Shape(
        "password",
        "auth=(,basicauth(,credential(,credentials(,login(",
        r"""\w+=?\(["'][^\s"']{1,64}["'], ?(?=["'])""",
        "argument",
    ),
    Shape(
        "password in a command",
        "echo ,printf ",
        r"""\w+ (?:-n |['"]?%s['"]? )?(?=[^\n|]{4,200}\|"""
        r"""[^\n|]{0,200}(?:-stdin|--with-token|sudo -S|chpasswd))"""
        r"""(?:["']?\w{1,32}:)?""",
        "argument",
    ),
    _command("mysql,mariadb,7z,unrar", r"-p(?=\S)(?!(?:rint0?|ath|erm|rune)\b)"),
    Shape("password in a command", "--passw", "--passw(?:or)?d[ =]", "argument"),
    _command("sshpass", r"(?<=sshpass )-p ?"),
    _command(
        _LOGINS + ",mongo,cqlsh,couchbase-cli,cypher-shell,twine ,unlock-keychain",
        "(?<!mkdir )(?<!compose )-p[ =]",
    ),
    # Of any other program. To MySQL, a word after `-p ` is the database.
    Shape(
        "password in a command",
        " -u , --user",
        r" -(?:[uU]|-user(?:name)?)[ =]\S{1,64} -[pP] (?=\S{0,64}[A-Z!@#]|['\"]|[a-z0-9]{16})",
        "likely",
    ),
    Shape("password in a command", " --user", r" --user[ =]['\"]?[\w.@-]{1,64}+:", "likely"),
    Shape("password in a command", " /p:", " /p:(?![\\w.]{1,64}=)", "likely"),
    Shape(
        "password", " as the password, as password", r"""\s[`"']?(?P<value>[^\s`"']{6,}+)[`"']?\Z""", "behind"
    ),
    _command("snmp", "-[AX] "),
    _command("nuget push", "-k "),
    _command("secret set,secretsmanager", "(?:-b|--body|--value|--secret-string)[ =]"),
    _command("sqlcmd,bcp ,isql,zip ,ipmitool,mosquitto_", "-P ?"),
    _command("redis-cli,valkey-cli", "-a "),
    _command("ldap,add-generic-password", "-w "),
    _command("ssh-keygen", "-[NP] "),
    _command("openssl", "-k |(?:-pass(?:in|out|word)? )[\"']?pass:"),
    _command("curl,http ,https ,wget", rf"(?:-[sSLkfv]*[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =]){_USER}:"),
    _command("smbclient,rpcclient", rf"(?:-U ?|--user[ =]){_USER}%"),
    _command("lftp", r"-u [^\s,]{1,64},"),
    _command("sqlplus,expdp,impdp", r"\w{1,64}/(?=\S{1,200}@)"),
    _command("htpasswd", r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:[^\s`]{1,200} ){1,2}(?=\S+ *(?:$|`))"),
    _command("rabbitmqctl", r"(?:add_user|change_password) \S{1,64} "),
    # The last word of a name, which then says how its value is judged.
    Shape(
        "password",
        _whole("pass") + ",passw,passp,passc,pw,psk,contraseña,kennwort,пароль",
        r"(?i)pass(?:w(?:or)?d|wort|[_ -]?phrase|code)?|pwd?|psk|contraseña|kennwort|пароль",
        "named",
    ),
    Shape(
        "secret value",
        _whole("auth")
        + ",authtok,authorization,secret,token,key,cred,salt,cookie,sig=,signature=,sess=,sessid,session=,"
        "sessionid,session_id",
        r"(?i)secret|token|key|auth(?:orization|tok)?|cred(?:ential)?s?|salt|sig(?:nature)?|sess(?:ion)?(?:_?id)?|cookie",
        "named",
    ),
)
