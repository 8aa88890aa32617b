"""Which names are worth a search."""

import re
from functools import lru_cache

# These are keywords, and names that nearly every standard library or class has.
_COMMON = frozenset(
    """if elif else for foreach while switch catch return function func fn def class new await async yield
    not and or in is as do end then unless when case try throw raise with match let var val const sizeof
    typeof nameof defined lambda assert super self this true false nil null none some ok err error errors
    exception void int long float double bool boolean byte bytes char str string integer number object
    array list dict set map tuple vec box option optional result any type promise task date time file
    path hashmap arraylist add all append apply begin build call clear clone close collect concat
    contains copy count create debug decode default delete each empty encode equals errorf exec execute
    exists expect extend fetch filter find first flush format from get has hash id includes index info
    init insert into items iter join json key keys last len length load lock log main make max min name
    next now of open parse pop post print printf println push put range read reduce remove render replace
    require reset resolve run save select send size slice sort sorted split sprintf start stop stream
    strip sum test trim unlock unwrap update value values wait warn warning where write zip describe it
    context data config handle process validate isinstance getattr setattr hasattr enumerate tostring
    hashcode isempty getname getvalue getkey getid getmessage valueof indexof startswith endswith
    tolowercase touppercase orelse tolist settimeout usestate useeffect asref asstr toowned intoiter
    issome isnone maperr unwrapor tos toi tosym tobe toequal assertequal assertequals asserttrue
    assertfalse assertthat asserteq valueerror typeerror keyerror runtimeerror override setup teardown
    filtermap flatmap tojson tostr fromstr
    """.split()  # noqa: SIM905
)
_COMPOUND = re.compile(r"[^\W_][_.-]+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")


@lru_cache(maxsize=4096)
def is_common(name: str) -> bool:
    return len(name) < 3 or name.lower().replace("_", "") in _COMMON


@lru_cache(maxsize=4096)
def is_distinctive(name: str) -> bool:
    """Whether the name has two words or more, so that two things of this name are likely the same."""
    return len(name) >= 6 and not is_common(name) and _COMPOUND.search(name) is not None
