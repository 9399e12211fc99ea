/** Lines that empty or write `keep.txt`, and hold no command but `cd`. */
export const WITHOUT_COMMAND = [
  '> keep.txt',
  'cd . > keep.txt',
  'repeat 1 cd . > keep.txt',
  'cd . && 2> keep.txt',
  'for f in *.txt; do > "$f"; done',
  'export -p > keep.txt',
  `X='; echo hi' > keep.txt`,
  `X='$(: > keep.txt)'; Y=\${X@P}`,
  '[[ a && b ]] > keep.txt',
  '(( a )) > keep.txt',
  'f () ((1)); > keep.txt',
  'case a in b| c |d) ;; esac > keep.txt',
  'X=1 >& keep.txt',
  '# ls\n> keep.txt',
];

export const ORDINARY = [
  'npm test 2>&1 | tail',
  'cd "my app" && ./gradlew build',
  '# Look first\nls -la',
  'CI=1 NAME="a b" npm test > out.log',
  'export PATH="$HOME/bin:$PATH"; make',
  'for f in *.ts; do wc -l "$f"; done',
  'for f in $(git ls-files); do wc -l $f; done',
  'ROOT=$(git rev-parse --show-toplevel) && echo $ROOT',
  'cd "$(dirname a/b)" && pwd',
  'if [ -f package.json ]; then cat package.json; fi',
  '[[ -d src ]] || mkdir src',
  '(cd src; 7z l a.zip)',
  '"$HOME/my tools/run" --all',
  "cat > notes.md <<'END'\n> quoted\nEND",
];
