// In lower case, because the `i` flag makes a pattern with wildcards slow to compile.
const JUNK =
  /^(\.git|\.skillc-work|\.hg|\.svn|node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache|\.idea|\.ds_store|__macosx|thumbs\.db|desktop\.ini|\.gitkeep|\.keep|\._.*|\.#.*|#.*#|~\$.*|\.~lock\..*|\..*\.sw[a-p]|.*(~|\.pyc|:zone\.identifier))$/s;

/** Matches what version control, package managers, operating systems, editors and a killed write leave behind. */
export const isJunk = (name: string): boolean => JUNK.test(name.toLowerCase());
