"""Hiding the names by which a model introduces itself or its maker, so that review stays blind.

An introduction starts at words such as "I am", and runs on while each word is a name or describes a model.
Only a bounded stretch is read after each start, which keeps the time linear.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from judging.answers.known_names import find_name_end

MASK = "[name hidden]"

_MOST_WORDS = 40
_MADE = "(?:made|created|developed|trained|built|designed|programmed|fine-?tuned|released|produced|provided|powered)"
_NO_PERSON = (
    "(?! (?:research|engineer|developer|scientist|expert|fan|user|team|manager|owner)|"
    "的?(?:工程|研究|产品|开发|专家|团队|部门|用户|爱好))"
)
_MACHINE = rf"(?:AI|artificial intelligence|LLM|chatbot|bot|assistant|model)s?\b{_NO_PERSON}"
_ZH_MADE = "(?:开发|研发|训练|创造|创建|打造|推出|制作|设计|构建|研制|发布|提供)"
_ZH_MACHINE = f"(?:模型|助手|助理|机器人|人工智能){_NO_PERSON}"
_CLAUSE_START = r"(?:(?<![a-z] )|(?<=but |and )|(?<=that )|(?<=because ))"

_ENGLISH_STARTS = (
    r"I(?: am|['’]m| was|(?: have|['’]ve) been)\b",
    r"my name(?: is|['’]s)|call me\b|you(?: are|['’]re) (?:talking|chatting|speaking) (?:to|with)\b",
    r"(?:hello|hi|hey|greetings)(?: there)?[,.!] (?:this is|it['’]s)",
    rf"this is(?= [^\n,]{{1,40}}, (?:at your service|your {_MACHINE}))",
    r"this is(?= [^\n,.]{1,40} speaking\b)",
    r"(?:regards|sincerely|cheers|best|wishes), {0,2}\r?\n\s{0,3}",
    r"(?P<maker>my (?:(?:creator|maker|developer|trainer)s?(?: at| from| is| are|,)|training (?:by|from)))",
    rf"(?P<as>(?=as\b|being\b){_CLAUSE_START}\w+)",
    # In "Claude here!" and "Anthropic trained me" the name comes first.
    rf"(?=(?-i:[A-Z])[\w-]{{1,30}}+ "
    rf"(?:here[.,!]|(?:has )?(?:created|developed|designed|trained|built) me\b)){_CLAUSE_START}",
)
_CHINESE_STARTS = (
    "我(?:就|只|其实)?是|我叫|叫我|我的名字[是叫]|我(?=由|基于)|[你您]好[，！]这里是|(?P<zh_as>[作身]为)|"
    f"(?P<zh_maker>我的{_ZH_MADE}(?:者|商|公司|团队)(?:是|来自))"
)
_CODE = r"(?P<code>(?s:```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z))|`[^`\n]{1,200}`)"
_START = re.compile(
    rf"(?=[`~我叫你您作身]|\b[a-z])(?:{'|'.join(_ENGLISH_STARTS)}|{_CHINESE_STARTS}|{_CODE})",
    re.IGNORECASE | re.ASCII,
)

_STAFF = r"(?:team|researchers|engineers|people|folks|company|lab|version)\b"
_QUALITY = (
    r"(?!(?:of|for|with|to|in|on|at|about|who|that|an?|the|my|I|not|but|so|(?<=, )and|(?!learn|reason)\w+ing) )"
    r"[\w.'’-]{1,40}+,?"
)
_WORDS = (
    # The next name is the writer's or its maker's.
    rf"(?P<link>(?P<made_by>{_MADE}(?: and {_MADE})?(?: in \d{{4}}| \w+ly)? by|(?:based|built) on)\b"
    rf"|(?:called|named|known as|by|from|under)\b|{_STAFF}(?: (?:at|of)\b)?)",
    rf"(?P<machine>{_MACHINE}|{_MADE} me\b|{_ZH_MACHINE}|{_ZH_MADE}(?![者人工部岗]))",
    # a large language model; Meta's new assistant; the Gemma team
    rf"(?:an?|the|your|one of|['’]s)\b(?=(?P<role>(?: {_QUALITY}){{0,6}}) (?:{_MACHINE}|{_STAFF}))",
    r"(?:(?<!, )and|(?:that|which|who)(?: is)?|(?<=by |on )the|was|has|been|just|still|also|[a-z]{2,20}ly|['’]s)\b",
    r"(?:system|architecture|family|Sir|Chef|Captain|Professor)\b",
    # An unknown name is passed over, so that its maker is still found.
    rf"and(?= (?:was )?{_MADE})|(?-i:[A-Z])[\w-]{{1,30}}+(?=, (?:an?|{_MADE}) )",
    rf"一[个款种名位](?:[一-鿿、]{{2,12}}?的(?={_ZH_MACHINE}|AI))?|来自|基于|公司|集团|团队|实验室|旗下|自主|独立|共同|联合",
    "中国|杭州|北京|科技|有限|超?大规模|大型|语言|智能|聊天|对话|虚拟|架构|(?:[中英]文)?名字?[叫为是]|叫做?|(?<=，)是",
    r"[由被的和与及大所你您]|[a-z]{2,10} ?(?=实验室)|于 ?\d{4} ?年",
)
_WORD = re.compile("|".join(_WORDS), re.IGNORECASE | re.ASCII)
_ANY_WORD = re.compile(r"[\w.'’-]+")
_PAUSE = re.compile(r"[ *_`\"“”「」,，、()（）—–-]{0,8}")
_CLAUSE_END = re.compile(r"[ *_`\"”」]{0,4}+(?:(?!-\w)[^\w '’]|$|(?:and|but|from|here|speaking|I)\b)")
_THEN_I = re.compile(
    r"[ *,，)）]{1,4}(?:(?:I|my|it(?:['’]s| is) (?:not|important|against))\b|我(?!们))"
    r"| (?:to|with|for) [^.!?\n]{1,100}, (?:I|my)\b",
    re.IGNORECASE,
)
_THEN_ROLE = re.compile(rf", (?:an?|{_MADE}) ")
_NO_ORDINARY_WORD = re.compile(r"\S*[0-9/]|(?:chat)?g(?:pt|lm)|openai|anthropic|qwen|deepseek|通义|文心", re.IGNORECASE)
_ASKS_WHO = re.compile(r"\bare you\b[^.?!\n]{0,80}|你是[^。！？?\n]{0,40}[吗？?]")

Span = tuple[int, int]


def mask_names(text: str, models: Sequence[str], asked: str = "") -> str:
    """Mask the names of models and makers where the writer speaks of itself, and nowhere else.

    `models` are all the models of the item, so the result does not depend on which of them wrote `text`.
    `asked` is the prompt, which may have given the writer a part to play. "Are you Claude?" gives none.
    """
    stated = cache(lambda: _ASKS_WHO.sub(" ", asked.lower()))
    is_given = cache(lambda name: name.lower() in stated())
    parts, done = [], 0
    for opening in _START.finditer(text):
        if opening["code"] or opening.end() < done:
            continue
        for start, end in _find_own_names(text, opening, tuple(models), is_given):
            # Names that touch get one mask, because their number would be a hint.
            if not done or text[done:start].strip(" "):
                parts += [text[done:start], MASK]
            done = end
    return "".join(parts) + text[done:]


def _find_own_names(
    text: str, opening: re.Match[str], models: tuple[str, ...], is_given: Callable[[str], bool]
) -> list[Span]:
    """The names in the introduction that follows `opening`, up to the last point at which it could end."""
    names: list[Span] = []
    is_machine = linked = bool(opening["maker"] or opening["zh_maker"])
    end = opening.end()
    for (start, stop), word in _read_words(text, end, models):
        is_sign = bool(word and (word["made_by"] or word["machine"]))
        if not word:
            names.append((start, stop))
        # "made by Claude Monet" names somebody else.
        if is_sign or _CLAUSE_END.match(text, stop) or (linked and not word and text[stop : stop + 2].islower()):
            end = stop
        is_machine, linked = is_machine or is_sign, bool(word and word["link"])
    names = [name for name in names if name[1] <= end]
    if not names or ((opening["as"] or opening["zh_as"]) and not _THEN_I.match(text, end)):
        return []
    if is_machine:
        return names
    # With no sign of a machine, a name may be anybody's: an employer's, or a part in a play.
    name = next((text[start:stop] for start, stop in names if _CLAUSE_END.match(text, stop)), "")
    if not name or re.search(r"\b(?:from|by|at|under)\b|来自", text[opening.end() : names[0][0]]):
        return []
    return names if _NO_ORDINARY_WORD.match(name) or not (name.islower() or is_given(name)) else []


def _read_words(text: str, at: int, models: tuple[str, ...]) -> Iterator[tuple[Span, re.Match[str] | None]]:
    """Yield the words from `at` that can belong to an introduction. A name comes with no match."""
    role_end = 0  # any word may stand between "a" and "model"
    for _count in range(_MOST_WORDS):
        at = pause.end() if (pause := _PAUSE.match(text, at)) else at
        end = find_name_end(text, at, models)
        if end and _reads_as_name(text, at, end):
            yield (at, end), None
            at = end
        elif word := _WORD.match(text, at):
            yield word.span(), word
            at, role_end = word.end(), max(role_end, word.end("role"))
        elif at < role_end and (word := _ANY_WORD.match(text, at)):
            at = word.end()
        else:
            return


def _reads_as_name(text: str, start: int, end: int) -> bool:
    """A model may be uploaded as "fast" or "helpful", so small letters need more evidence."""
    word = text[start:end].split()[0]
    return bool(not word.islower() or _NO_ORDINARY_WORD.match(word) or _THEN_ROLE.match(text, end))
