"""Secrets that are known by their own shape, or by their place in an address, a header or a command."""

import re
from collections.abc import Iterator

from remefs.notes.credentials.values import Secret, is_stand_in, looks_random
from remefs.patterns import regex

_RUN = regex(r"[\w+/.~=:|%-]{19,}", re.ASCII)
"""Every token lies within such a run, and most text has few of them."""
# In a transcript's raw JSON, the letter before a value may be the end of an escape.
WORD_START = r"(?:(?<![0-9A-Za-z])|(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})|(?<=%[0-9A-F]{2}))"
_PREFIXES = (
    r"[spr]k[-_]|gh[pousr]_|github_pat_|gl(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-|gl(?:c|sa)_|hf_|api_org_"
    r"|npm_|pypi-|rubygems_|CLOJARS_|dckr_pat_|xox[abeoprs][-.]|xapp-|xai-|gsk_|pplx-|r8_|nvapi-|tvly-|lsv2_|pcsk_"
    r"|GOCSPX-|ya29\.|whsec_|sbp_|sb_secret_|do[opr]_v1_|dp\.(?:pt|st|sa|ct)\.|dt0c01\.|duffel_(?:test|live)_|p8e-"
    r"|FLW(?:SEC|PUB)K|f(?:o1|m1[ar]|m2)_|fio-u-|HRKU-|ico-|s-s4t2(?:ud|af)-|lin_api_|NR(?:AK|II|JS)-|ntn_|ops_|PMAK-"
    r"|pnu_|pscale_|pul-|rdme_|tk-us-|SG\.|xkeysib-|sntry[su]_|sm_[aps]at_|shippo_|shp(?:at|ca|pa|ss)_|sgp_|sq[upa]_"
    r"|sq0(?:atp|csp)-|hv[sbr]\.|tfp_|dnkey-|figd_|tskey-|sha256~|bedrock-api-key-|AGE-SECRET-KEY-|remefs_"
)
_PREFIXED = rf"(?:{_PREFIXES})(?P<tail>[\w.+/=-]{{0,300}}[\w=-])"
_WHOLE = (
    r"(?:sk-(?:ant|proj|svcacct|admin|or)-|gh[pousr]_|github_pat_)[\w-]{16,}|(?:xox[abeoprs]|xapp)-\d[\w-]{10,}",
    r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[0-9A-Z]{15,}|(?:LTAI|AKID|AKLT)[0-9A-Za-z]{15,}",
    r"(?:AIza|AQVN|ATATT3|AKCp|cmVmd|ABSK|EZ[AT]K|EAA[ACM]|GR1348941)[\w+/=-]{20,}",
    r"eyJ[\w-]{16,}(?:\.[\w-]{8,}){0,4}={0,2}|ZXlK[\w+/-]{40,}={0,2}",
    r"s\.(?=[A-Za-z]{0,12}\d)[A-Za-z0-9]{24}(?![\w(])",
    r"dapi[a-f0-9]{32}|SK[0-9a-fA-F]{32}|key-[a-f0-9]{32}|[a-f0-9]{32}-us\d\d?|API-[A-Z0-9]{26}",
    r"4b1d(?![a-f0-9]{36})[A-Za-z0-9]{38}|A3-[A-Z0-9]{6}-[A-Z0-9-]{29,30}|v1\.0-[a-f0-9]{24}-[a-f0-9]{146}",
    r"pat[A-Za-z0-9]{14}\.[a-f0-9]{64}|[ps]at\.[\w-]{22}\.\w{24}\.\w{20}|\w{14}\.atlasv1\.[\w=-]{60,}",
    r"[\w~.]{3}\dQ~[\w~.-]{31,}|\w{6}_\w{29}_mmk|\d{5,16}:A[\w-]{34}|\d{15,16}[|%][\w-]{27,}",
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.(?=[\w-]{0,26}\d)[\w-]{27,38}(?![\w-])|[a-f0-9]{32}\.[A-Za-z0-9]{16}(?![\w.])",
    r"(?:sc|ext|scauth|authress)_\w{5,30}\.\w{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}",
)
_TOKEN = regex(rf"(?:{WORD_START}|(?<=/bot))(?:{'|'.join(_WHOLE)}|{_PREFIXED})[\w-]*", re.ASCII)
_NAME = regex(r"[a-z_-]{3,30}[./=]")
_LONG_PIECE = regex(r"[a-z0-9]{16}|[A-Z0-9]{16}|[A-Za-z0-9]{30}")
_BLOB = regex(
    r"(?<![\w+/-])[\w+/-]{64,}+={0,2}(?:\\n[\w+/-]{1,63}+(?![\w+/-])={0,2}|\r?\n[\w+/-]{4,63}+={1,2})?", re.ASCII
)
_LINE_BEFORE = regex(r"(?<![\w+/\\-])[\w+/-]{1,64}\\\Z", re.ASCII)
_PUBLIC = regex(r"(?:;base64,|(?:ssh-\w{3,7}|nistp\d{3}) )\Z")
_AWS_SECRET = regex(r"(?<![\w+/])(?![a-f0-9]{40})[A-Za-z0-9+/]{40}(?![\w+/=])", re.ASCII)
_PRIVATE_KEY = regex(
    r"-----BEGIN[ A-Z0-9_-]{0,60}PRIVATE KEY[A-Z ]{0,6}-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{16})"
    r"(?:[^-]*+(?:-(?!----)[^-]*+)*-----END[ A-Z0-9_]{0,60}-----"
    r"|(?:(?:\\[nr]|[\s>→+-]|\d{1,6}(?=[\t→])){0,40}[A-Za-z0-9+/=]{16,})+)"
)
# A passage or a diff may begin anywhere in a long key.
_KEYS_END = regex(r"(?<![\w+/])[\w+/]{1,76}+={0,2}(?=(?:\\n|\r?\n[ \t>+-]{0,16}?)-----END[ A-Z]{0,60}PRIVATE)")
_ARGUMENT = r"""(?:\\?"(?P<secret>[^"\\\n]{1,200})|'(?P<single>[^'\n]{1,200})|(?P<bare>[^\s"'`\\-][^\s"'`\\]{0,200}))"""
_PLACES = (
    ("://", "password in a URL", r"://[^\s:/\"'<>]{0,64}:(?!\d{1,5}[/?#])(?P<secret>[^\s/\"\\]{1,200})@"),
    ("://", "password in a URL", r"://[^\s:/\"'<>\[]{1,64}:(?!\d{1,5}[/?#])(?P<secret>[\w+/=]{8,100})@\w"),
    ("://", "token", r"://(?P<secret>[A-Za-z0-9]{20,200})@"),
    ("@tcp(", "password in a URL", r":(?P<secret>[^\s:/\"']{1,100})@tcp\("),
    (
        "hook",
        "webhook",
        r"(?:hooks\.slack\.com/\w{1,12}|/api/webhooks/\d{1,22}|\.office\.com/webhookb2|/bot/v2/hook)"
        r"/(?P<secret>[\w+/@-]{16,})",
    ),
    ("sig", "token", r"[?&;](?:sig|(?:X-Amz-|X-Goog-)?[Ss]ignature)=(?P<secret>[\w%+/=-]{20,})"),
    ("bearer", "token", r"(?:earer|EARER) (?![a-z_-]{1,30}(?![\w.~+/=-]))(?P<secret>[\w.~+/=%-]{16,})"),
    (
        "authorization",
        "token",
        r"(?i:uthorization)[\\\"'\]]{0,3} ?[:=,][ \\\"']{0,4}(?i:basic|bearer|token|bot|api-?key) "
        r"(?P<secret>[\w.~+/=:-]{8,})",
    ),
    ("cookie", "cookie", r"(?i:ookie): ?(?=[\w.-]{1,60}=[^\s\"']{8})(?P<secret>[^\r\n\"'\\]+)"),
    ("_session=", "cookie", r"_session=(?P<secret>[0-9a-z]{32,})"),
    (
        "curl",
        "password",
        r" (?:-u|--user)[ =]?[\"']?(?!\d{1,6}:\d)[^\s:\"'$]{0,64}:(?P<secret>[^\s\"'\\/][^\s\"'\\]{2,200})",
    ),
    (" -p", "password", rf"(?:mysql|mariadb)[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    (
        " -p",
        "password",
        rf"(?:(?:(?:docker|podman|az|oc) login|mongosh)[^\n|;&]{{0,200}}?|sshpass) -p ?{_ARGUMENT}",
    ),
    ("redis-cli", "password", rf"redis-cli[^\n|;&]{{0,200}}? -a {_ARGUMENT}"),
    ("identified", "password", r"(?i:identified (?:with \w{1,40} )?by) '(?P<secret>[^'\n]{1,200})'"),
    ("machine ", "password", r"login \S{1,100}\s{1,20}password (?P<secret>[^\s\"\\]{1,200})"),
)
"""What the text must hold in lower case for the pattern to be tried at all, the kind, and the pattern."""


def by_shape(text: str, lowered: str) -> Iterator[Secret]:
    beside_an_aws_id = False
    for run in _RUN.finditer(text):
        for token in _tokens(text, *run.span()):
            beside_an_aws_id |= text.startswith(("AKIA", "ASIA"), token.start)
            yield token
        if run.end() - run.start() >= 64:
            yield from _blobs(text, *run.span())
    if beside_an_aws_id:
        yield from (Secret(*found.span(), "token") for found in _AWS_SECRET.finditer(text) if looks_random(found[0]))
    if "PRIVATE KEY" in text:
        for pattern in (_PRIVATE_KEY, _KEYS_END):
            yield from (Secret(*found.span(), "private key") for found in pattern.finditer(text))
    for hint, kind, place in _PLACES:
        if hint in lowered:
            for found in re.finditer(place, text, re.ASCII):
                if not is_stand_in(found[group := found.lastgroup or 0]):
                    yield Secret(*found.span(group), kind)


def _tokens(text: str, start: int, end: int) -> Iterator[Secret]:
    while found := _TOKEN.search(text, start, end):
        tail, start = found["tail"], found.end()
        if tail is None or (len(tail) >= 16 and _is_no_name(tail)):
            yield Secret(*found.span(), "token")
        elif len(found[0]) < 200:  # A token may follow, as in `npm_config_token=…`.
            start = found.start("tail")


def _is_no_name(tail: str) -> bool:
    """What follows a name, as in `hf_cache/3fa9c1…` or `npm_package_version=10.2.4`, is no part of a token."""
    return not _NAME.match(tail) and (looks_random(tail) or bool(_LONG_PIECE.search(tail)))


def _blobs(text: str, start: int, end: int) -> Iterator[Secret]:
    """Long random base64, which may be part of a key. Pictures, public keys and checksums are none."""
    for found in _BLOB.finditer(text, start, end + 70):
        sample = found[0][:200]
        mixed = min(sum(map(str.isupper, sample)), sum(map(str.islower, sample))) >= len(sample) // 7
        public = sample.startswith(("sha512-", "sha384-")) or _PUBLIC.search(
            text, max(found.start() - 16, 0), found.start()
        )
        if found.start() < end and mixed and looks_random(sample) and not public:
            yield Secret(_start_of(found), found.end(), "random text")


def _start_of(blob: re.Match[str]) -> int:
    """In raw JSON it may begin with the `n` of an escape, after a line of the key that a passage has cut short."""
    text, start = blob.string, blob.start()
    if not text.endswith("\\", 0, start):
        return start
    cut = _LINE_BEFORE.search(text, max(start - 66, 0), start)
    return cut.start() if cut else start + 1
