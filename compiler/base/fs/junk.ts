const JUNK =
  /^(\.git|\.skillc-work|\.hg|\.svn|node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache|\.idea|\.DS_Store|__MACOSX|Thumbs\.db|desktop\.ini|\.gitkeep|\.keep|\._.*|\.#.*|#.*#|~\$.*|\.~lock\..*|\..*\.sw[a-p]|.*(~|\.pyc|:Zone\.Identifier))$/is;

/** Matches what version control, package managers, operating systems, editors and a killed write leave behind. */
export const isJunk = (name: string): boolean => JUNK.test(name);
