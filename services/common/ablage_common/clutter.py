"""The files and folders that systems and programs leave among documents."""

import re

_CLUTTER = re.compile(
    r"[.~].*|.*(~|\.(tmp|temp|part|partial|crdownload|download|filepart|swp|lock|lnk))"
    r"|thumbs\.db|desktop\.ini|icon\r|@eadir|@recycle|#recycle|#snapshot|\$recycle\.bin|__macosx|lost\+found"
    r"|system volume information",
    re.IGNORECASE | re.DOTALL,
)


def is_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name))
