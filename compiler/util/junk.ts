const JUNK =
  /^(\.git|\.hg|\.svn|node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache|\.idea|\.DS_Store|__MACOSX|Thumbs\.db|desktop\.ini|\.gitkeep|\.keep|\._.*|\.#.*|#.*#|~\$.*|\.~lock\..*|\..*\.sw[a-p]|.*(~|\.pyc|:Zone\.Identifier))$/is;

/** What version control, package managers, operating systems and editors leave behind. Ignored everywhere. */
export const isJunk = (name: string): boolean => JUNK.test(name);
