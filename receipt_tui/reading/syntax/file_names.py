"""Which files in an inbox are receipts. When unsure it is one, so that a human sees it."""

_OTHER_SUFFIXES = frozenset(
    # Editors, merges, downloads and atomic writes.
    {"swp", "swo", "swn", "swx", "kate-swp", "bak", "backup", "old", "orig", "rej", "tmp", "temp"}
    | {"part", "partial", "crdownload", "lock", "pid", "pyc"}
    # What receipts attach.
    | {"log", "out", "err", "stdout", "stderr", "diff", "patch", "har"}
    | {"png", "jpg", "jpeg", "gif", "webp", "svg", "bmp", "ico", "tif", "tiff", "heic", "avif"}
    | {"mp4", "mov", "webm", "zip", "gz", "tgz", "bz2", "xz", "zst", "tar"}
)
_OTHER_NAMES = frozenset(
    {".keep", ".gitkeep", ".git", ".gitignore", ".gitattributes", ".editorconfig"}
    | {".ds_store", "thumbs.db", "desktop.ini"}
    | {"4913"}  # Vim writes this to see whether it may.
)
_OTHER_PREFIXES = (".#", "._", "~$", ".~", ".nfs", ".goutputstream-", ".fuse_hidden")
_OTHER_ENDINGS = ("~", "___jb_tmp___", "___jb_old___", ":zone.identifier")
_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".jj", ".idea", ".vscode", ".venv", "node_modules", "__pycache__", "__MACOSX"}
)


def is_receipt_name(file_name: str) -> bool:
    name = file_name.lower()
    stem, dot, suffix = name.rpartition(".")
    return not (
        (dot and suffix in _OTHER_SUFFIXES)
        or name in _OTHER_NAMES
        or name.startswith(_OTHER_PREFIXES)
        or name.endswith(_OTHER_ENDINGS)
        or (name.startswith("#") and name.endswith("#"))
        or (suffix.isdigit() and stem.endswith(".log"))
    )


def is_skipped_folder(folder_name: str) -> bool:
    return folder_name in _SKIPPED_FOLDERS
