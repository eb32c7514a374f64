# What each program writes. docs/reference/guard.md explains the keys that `guard.programs` shares with this file.
# A value is words between spaces. A row that is a name stands for that program's row.
# These keys are for this file alone:
#   special  the function in programs/ that follows the program, where a row cannot say enough
#   prints   the function that tells what it prints, for commands that take their arguments from it
#   passes   it prints some of the lines that it is given
#   stops    its flags end at the first operand
#   raw      its arguments are not flags and operands
#   suffix   flags whose value, if any, is attached
#   backup   flags whose value, if any, is a backup's suffix in a word of its own
#   flags    flags that must not be read as several short ones
#   whole    its long flags have one dash, so short ones are never run together
#   shell    flags whose value is a command line for a shell, or yes; so is a command of only one word
#   file     what a package manager rewrites, then any other files that mark a project's folder
#   needs    it does so only with one of these flags, or with an `operand`
#   relays   it waits for the command that it runs and fails if that fails, as a row with `runs` does
#   detaches the flags with which it does not wait after all, or yes

# Reading and printing
cat: {reads: all, passes: yes}
head: {reads: all, values: -n -c --lines --bytes, prints: ls.end}
tail: head
ls: {values: -I --ignore, prints: ls.ls}
grep: {script: -e -f --regexp --file, values: -A -B -C -m --include --exclude --exclude-dir, prints: ls.grep}
rg: {script: -e -f --regexp --file --files, values: -A -B -C -m -g --glob -t --type -T -r --replace, prints: ls.grep}
wc: {}
echo: {raw: yes, special: echo.echo}
printf: {raw: yes, special: echo.printf}
egrep: grep
fgrep: grep
ag: rg
ack: rg
nl: {reads: all, values: -b -w -s -v}
bat: {reads: all, values: -r -l --line-range --language}
less: {reads: all}
more: less
tac: cat
uniq: {creates: second, values: -f -s -w, passes: yes}
sort: {creates: -o --output, values: -k -t -S -T, passes: yes}
shuf: {creates: -o --output, values: -n -i, passes: yes}
cut: {values: -d -f -c -b, prints: ls.column}
tr: {prints: ls.translated}
pwd: {prints: echo.pwd}
dirname: {prints: echo.dirname}
basename: {prints: echo.basename}
realpath: {prints: echo.realpath}
readlink: realpath
date: {prints: echo.some_name}
seq: date
whoami: date
hostname: date
uuidgen: date
jq: {}
diff: {}
cmp: {}
comm: {}
stat: {}
file: {}
du: {}
df: {}
ps: {}
id: {}
uname: {}
which: {}
type: {}
sleep: {}
wait: {}
od: {}
hexdump: {}
strings: {}
column: {}
paste: {}
rev: {}
fold: {}
md5sum: {}
sha1sum: {}
sha256sum: {}
shasum: {}
printenv: {}
nproc: {}
pgrep: {}
lsof: {}
man: {}
zcat: {}
zipinfo: {}
tree: {creates: -o, values: -L -I -P}
xxd: {creates: second, values: -l -s -c -g}
base64: {creates: -o --output}

# Git
git: {chdir: -C, values: -c --git-dir --work-tree --namespace, special: git.alias}
git status: {prints: ls.tracked}
git diff: {creates: --output, prints: ls.tracked}
git log: {creates: --output}
git show: git log
git ls-files: {values: -x --exclude, prints: ls.tracked}
git grep: {script: -e -f, prints: ls.tracked}
git rev-parse: {prints: git.rev_parse}
git blame: {}
git fetch: {}
git push: {}
git remote: {}
git config: {}
git tag: {}
git describe: date
git ls-tree: {}
git ls-remote: {}
git cat-file: {}
git rev-list: {}
git reflog: {}
git shortlog: {}
git merge-base: {}
git merge-tree: {}
git show-ref: {}
git for-each-ref: {}
git check-ignore: {}
git cherry: {}
git range-diff: {}
git diff-tree: {}
git name-rev: {}
git notes: {}
git help: {}
git add: {unless: -n --dry-run, special: git.index}
git stage: git add
git rm: {unless: -n --dry-run, special: git.files}
git mv: git rm
git commit: {unless: --dry-run --short --porcelain, values: -m --message -F -C -c, suffix: -S -u, special: git.index}
git checkout: {values: -b -B, special: git.index}
git switch: {values: -c -C, special: git.index}
git restore: {values: -s --source, special: git.files}
git reset: {special: git.index}
git merge: {values: -m -s -X, special: git.merge}
git rebase: {unless: --show-current-patch, values: -x -s -X, special: git.merge}
git am: git rebase
git pull: {unless: --dry-run, values: -s -X --depth, special: git.merge}
git cherry-pick: {values: -m -s -X, special: git.index}
git revert: git cherry-pick
git read-tree: git add
git update-index: {unless: --refresh --really-refresh, special: git.index}
git checkout-index: {unless: --prefix, special: git.index}
git filter-branch: git reset
git filter-repo: {unless: --analyze --dry-run, special: git.index}
git mergetool: git reset
git merge-file: {creates: first, unless: -p --stdout, values: -L}
git clean: {unless: -n --dry-run, values: -e --exclude, special: git.clean}
git apply: {values: -p -C --directory --exclude --include, special: patch.git_apply}
git stash: {values: -m --message, special: git.index}
git stash list: {}
git stash show: {}
git stash drop: {}
git stash clear: {}
git stash create: {}
git stash store: {}
git bisect: {special: git.index}
git bisect log: {}
git bisect view: {}
git bisect visualize: {}
git sparse-checkout: {special: git.index}
git sparse-checkout list: {}
git submodule: {}
git submodule add: git reset
git submodule update: git reset
git submodule deinit: git reset
git submodule foreach: {blind: yes}
git subtree: {values: -P --prefix}
git subtree add: git cherry-pick
git subtree pull: git cherry-pick
git subtree merge: git cherry-pick
git lfs: {}
git lfs pull: git reset
git lfs checkout: git reset
git lfs migrate import: git reset
git lfs migrate export: git reset
git lfs track: {file: .gitattributes, needs: operand, unless: -d --dry-run --no-modify-attrs, flags: -l --lockable --filename, special: effects.manifest}
git lfs untrack: git lfs track
git absorb: git add
git branch: {values: -u --sort --format, special: git.branch}
git symbolic-ref: {values: -m, special: git.symbolic_ref}
git update-ref: {values: -m, special: git.update_ref}
git worktree: {}
git worktree list: {prints: git.worktree_list}
git worktree remove: {special: git.worktree_remove}
git worktree move: git worktree remove
git worktree add: {values: -b -B --reason, special: git.worktree_add}
git clone: {values: -b --branch --depth -o --origin -c --config --reference --filter -j --jobs, special: git.clone}
git init: {values: -b --initial-branch --template, special: git.init}
git archive: {creates: -o --output}
git format-patch: {fills: -o --output-directory, default: ., unless: --stdout --output}
git bundle: {}
git bundle create: {creates: first}
gh: {}
gh pr: {values: -R --repo}
gh pr checkout: git checkout
gh repo: {}
gh repo clone: git clone
gh run: {}
gh run download: {fills: -D --dir, default: .}
gh release: {}
gh release download: {fills: -D --dir -O --output, default: .}
glab mr checkout: git checkout

# Other version control, over the same checkout
jj: {chdir: -R --repository, values: --at-op --at-operation --color --config --config-file}
jj new: {chdir: -R --repository, unless: -h --no-edit --list -l, values: -m --message -r -f -t -d -o -A -B -s -b, special: git.jujutsu}
jj abandon: jj new
jj absorb: jj new
jj arrange: jj new
jj bisect run: jj new
jj commit: jj new
jj ci: jj new
jj diffedit: jj new
jj edit: jj new
jj fix: jj new
jj next: jj new
jj prev: jj new
jj parallelize: jj new
jj rebase: jj new
jj resolve: jj new
jj restore: jj new
jj revert: jj new
jj split: jj new
jj squash: jj new
jj undo: jj new
jj redo: jj new
jj file chmod: jj new
jj file untrack: jj new
jj op restore: jj new
jj op revert: jj new
jj op undo: jj new
jj operation restore: jj new
jj operation revert: jj new
jj sparse set: jj new
jj sparse reset: jj new
jj sparse edit: jj new
jj workspace update-stale: jj new
jj workspace add: {makes: first, values: --name -r --revision -m --message --sparse-patterns}
sl: {chdir: -R --repository --cwd, values: --config}
sl goto: {chdir: -R --repository --cwd, unless: -n --dry-run --list --stat, values: -m --message -r -d -s -b, special: git.index}
sl go: sl goto
sl update: sl goto
sl checkout: sl goto
sl next: sl goto
sl prev: sl goto
sl add: sl goto
sl addremove: sl goto
sl forget: sl goto
sl remove: sl goto
sl rm: sl goto
sl mv: sl goto
sl revert: sl goto
sl commit: sl goto
sl ci: sl goto
sl amend: sl goto
sl absorb: sl goto
sl uncommit: sl goto
sl unamend: sl goto
sl rebase: sl goto
sl graft: sl goto
sl backout: sl goto
sl fold: sl goto
sl split: sl goto
sl histedit: sl goto
sl shelve: sl goto
sl unshelve: sl goto
sl undo: sl goto
sl redo: sl goto
sl clean: sl goto
sl purge: sl goto
gt: {chdir: --cwd}
gt create: {chdir: --cwd, values: -m --message, special: git.index}
gt modify: gt create
gt checkout: gt create
gt co: gt create
gt sync: gt create
gt get: gt create
gt restack: gt create
gt up: gt create
gt down: gt create
gt top: gt create
gt bottom: gt create
gt squash: gt create
gt fold: gt create
gt absorb: gt create

# Data and notebooks
dvc: {chdir: --cd, blind: yes}
dvc checkout: {edits: none, default: ., chdir: --cd, unless: -h --dry --dry-run}
dvc pull: dvc checkout
dvc add: dvc checkout
dvc commit: dvc checkout
dvc move: dvc checkout
dvc mv: dvc checkout
dvc remove: dvc checkout
dvc rm: dvc checkout
dvc import: dvc checkout
dvc import-url: dvc checkout
dvc update: dvc checkout
dvc repro: dvc checkout
dvc init: dvc checkout
dvc destroy: dvc checkout
dvc freeze: dvc checkout
dvc unfreeze: dvc checkout
dvc stage add: dvc checkout
dvc exp apply: dvc checkout
dvc exp run: {edits: none, default: ., chdir: --cd, unless: -h --dry --temp --queue --run-all, blind: yes}
nbconvert: {unless: --stdout -h --help-all, values: --to --output --output-dir, blind: yes, special: files.nbconvert}
jupyter nbconvert: nbconvert
jupyter-nbconvert: nbconvert
jupyter execute: {edits: all, when: --inplace, values: --timeout --kernel_name, blind: yes}
papermill: {unless: --help-notebook, blind: yes, special: files.papermill}
jupytext: {edits: all, creates: -o --output, when: -s --sync --set-formats --set-kernel --update-metadata, values: --to --from --set-formats --set-kernel --update-metadata --pipe, blind: yes}
nb-clean clean: {edits: all}
nbqa: builtin

# kbhooks
kbhooks: {raw: yes, special: own.kbhooks}

# The shell's own
cd: {special: builtins.cd}
pushd: {special: builtins.pushd}
popd: {special: builtins.popd}
true: {raw: yes, special: builtins.constant}
false: true
test: {raw: yes, special: builtins.test}
exit: {raw: yes, special: builtins.leave}
return: exit
break: exit
continue: exit
set: {raw: yes, special: builtins.set_options}
shift: {special: builtins.shift}
unset: {special: builtins.unset}
read: {values: -d -p -n -t -u -a, special: builtins.read}
mapfile: {values: -d -n, special: builtins.mapfile}
readarray: mapfile
shopt: {special: builtins.shopt}
umask: {}
ulimit: {}
alias: {}
trap: {special: interpreters.trap}
eval: {raw: yes, relays: yes, special: interpreters.evaluate}
source: {raw: yes, relays: yes, special: interpreters.source}

# Files
rm: {removes: all}
rmdir: rm
unlink: rm
trash: rm
trash-put: rm
rimraf: rm
shred: {creates: all, values: -n -s}
mkdir: {makes: all, values: -m --mode}
mkdirp: mkdir
touch: {creates: all, values: -d -r -t -A --date --reference}
truncate: {creates: all, values: -s -r --size --reference}
fallocate: {creates: all, values: -l -o --length --offset}
mkfifo: {creates: all, values: -m}
mktemp: {values: -p --suffix, special: files.mktemp}
tee: {special: files.tee}
sponge: tee
dd: {special: files.dd}
chmod: {raw: yes, special: files.chmod}
chown: chmod
chgrp: chmod
split: {values: -l -b -n -a -C -p --lines --bytes, special: files.split}
csplit: {creates: -f --prefix, default: xx00, values: -b -n}
cp: {values: -t --target-directory -S --suffix, special: copies.copy}
mv: {values: -t --target-directory -S --suffix, special: copies.move}
robocopy: {fills: second}
xcopy: robocopy
ln: {values: -t --target-directory -S --suffix, special: copies.link}
install: {values: -t --target-directory -m --mode -o --owner -g --group -B -f --suffix, backup: -S, special: copies.install}
rsync: {unless: -n --dry-run --list-only, values: -e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --chmod, special: copies.sync}
scp: {values: -P -i -o -F -J -l, special: copies.sync}
rename: {unless: -n --nono --no-act, special: files.rename}
find: {raw: yes, special: find.find}
fd: {raw: yes, special: find.fd}
fdfind: fd

# Editing in place
sed: {script: -e -f --expression --file, suffix: -i -I, backup: -i -I, values: --line-length, edits: all, when: -i -I --in-place, reads: all, special: sed_awk.sed, prints: ls.column}
awk: {script: -f --file -e --source, values: -F -v -i --include, special: sed_awk.awk, prints: ls.column}
mawk: awk
sd: {script: --script, edits: rest, unless: -p --preview, values: -f --flags -n}
ed: {values: -p, special: sed_awk.editor}
ex: {values: -c --cmd -u -i -S, special: sed_awk.editor}
vi: ex
vim: ex
nvim: ex
yq: {edits: last, when: -i --inplace --in-place}
dos2unix: {edits: all, unless: -i --info -n}
unix2dos: dos2unix
iconv: {creates: -o --output}
ast-grep: {edits: all, default: ., when: -U --update-all, values: -p --pattern -r --rewrite -l --lang -c --config --rule}
ast-grep run: ast-grep
ast-grep scan: ast-grep
sg: ast-grep
patch: {chdir: -d --directory, unless: --dry-run --check -C, values: -p --strip -i --input -o --output -r -F -z -B -D, special: patch.patch}
apply_patch: {raw: yes, special: patch.apply_patch}
applypatch: apply_patch

# Archives and downloads
tar: {raw: yes, special: archives.tar}
bsdtar: tar
zip: {creates: first, unless: -sf, values: -x -i -P -b -n, special: archives.zip_move}
unzip: {fills: -d, default: ., unless: -l -t -p -v -c -z -Z, values: -P}
gzip: {edits: all, unless: -c --stdout --to-stdout -l --list -t --test, values: -S -T}
gunzip: gzip
pigz: gzip
bzip2: gzip
bunzip2: gzip
xz: gzip
unxz: gzip
zstd: {unless: -c --stdout -l --list -t --test, values: -o, special: archives.zstd}
unzstd: zstd
7z: {}
7z a: {creates: first}
7z x: {fills: -o, default: ., unless: -so}
7z e: 7z x
curl: {creates: -D --dump-header -c --cookie-jar --trace, values: -o --output --output-dir -H --header -d --data -X -u -A -e -b -F -w -m -T -x -r -K -C, special: archives.curl}
wget: {creates: -o --output-file -a, unless: --spider, values: -O --output-document -P --directory-prefix -U -T -t -i -e --header, special: archives.wget}
aria2c: {fills: -d --dir, default: .}

# Formatters and fixers
black: {edits: all, unless: --check --diff -c --code, values: -l --line-length -t --target-version --config --exclude --extend-exclude --force-exclude --include --stdin-filename}
isort: {edits: all, unless: -c --check --check-only --diff --df -d --stdout --show-config --show-files, values: --profile -l --sp --settings-path --settings-file -s --skip --src -p}
ruff: {values: --config}
ruff format: {edits: all, default: ., unless: --check --diff --stdin-filename -h, values: --config --exclude --extend-exclude --line-length --target-version --cache-dir}
ruff check: {edits: all, creates: -o --output-file, default: ., when: --fix --fix-only --add-noqa, unless: --diff --no-fix --stdin-filename, values: --config --select --extend-select --ignore --exclude --extend-exclude --output-format --cache-dir}
autopep8: {edits: all, when: -i --in-place, values: --global-config --exclude}
yapf: {edits: all, when: -i --in-place, values: --style -e --exclude}
autoflake: {edits: all, when: -i --in-place, values: --config --exclude}
docformatter: autoflake
pyupgrade: {edits: all}
add-trailing-comma: pyupgrade
reorder-python-imports: pyupgrade
pycln: {edits: all, unless: -c --check -d --diff, values: --config}
2to3: {edits: all, when: -w --write, values: -f -x}
mdformat: {edits: all, unless: --check, values: --wrap}
codespell: {edits: all, default: ., when: -w --write-changes, values: -S --skip -I -L --config --toml}
typos: {edits: all, default: ., when: -w --write-changes, values: -c --config --exclude}
djlint: {edits: all, when: --reformat, unless: --check}
sqlfluff: {}
sqlfluff fix: {edits: all, default: ., values: -d --dialect --config}
sqlfluff format: sqlfluff fix
nbstripout: {edits: all, unless: --dry-run --verify -t}
prettier: {edits: all, when: -w --write, values: --config --ignore-path --plugin --parser --log-level}
eslint: {edits: all, creates: -o --output-file, default: ., when: --fix, values: -c --config --ext --ignore-path --ignore-pattern --rule -f --format}
oxlint: eslint
stylelint: eslint
standard: eslint
xo: eslint
tslint: eslint
markdownlint: {edits: all, when: -f --fix, values: -c --config -i --ignore}
markdownlint-cli: markdownlint
markdownlint-cli2: markdownlint
biome: {}
biome check: {edits: all, default: ., when: --write --fix --apply --apply-unsafe, values: --config-path}
biome format: biome check
biome lint: biome check
dprint: {}
dprint fmt: {edits: all, default: ., unless: --stdin, values: -c --config}
sort-package-json: {edits: all, default: package.json, unless: -c --check}
jscodeshift: {edits: all, unless: -d --dry, values: -t --transform}
gofmt: {edits: all, when: -w, values: -r -local, whole: yes}
goimports: gofmt
gofumpt: gofmt
golines: {edits: all, when: -w --write-output, values: -m -t}
golangci-lint: {}
golangci-lint run: {edits: all, default: ., when: --fix, values: -c --config}
golangci-lint fmt: {edits: all, default: ., unless: -d --diff, values: -c --config}
go: {chdir: -C, blind: yes}
go fmt: {edits: all, default: ., unless: -n, whole: yes}
go fix: {edits: all, default: ., unless: -diff, whole: yes}
go build: {creates: -o, chdir: -C, flags: -overlay, whole: yes, blind: yes}
rustfmt: {edits: all, unless: --check --emit --print-config, values: --edition --config --config-path}
cargo: {flags: +nightly +stable +beta, chdir: -C, blind: yes}
cargo fmt: {edits: none --manifest-path, default: ., unless: --check}
cargo fix: cargo fmt
cargo clippy: {edits: none --manifest-path, default: ., when: --fix}
clang-format: {edits: all, when: -i, unless: -n --dry-run, values: -style --style -fallback-style -assume-filename -lines, whole: yes}
clang-tidy: {edits: first, when: -fix --fix -fix-errors --fix-errors, values: -p -checks -config, whole: yes}
shfmt: {edits: all, when: -w --write, values: -i -ln, whole: yes}
rubocop: {edits: all, default: ., when: -a -A -x --autocorrect --autocorrect-all --auto-correct --fix --fix-layout, values: -c --config -f --format -r}
standardrb: rubocop
php-cs-fixer: {}
php-cs-fixer fix: {edits: all, default: ., unless: --dry-run, values: --config}
phpcbf: {edits: all}
pint: {edits: all, default: ., unless: --test, values: --config}
terraform: {chdir: -chdir, blind: yes}
terraform fmt: {edits: all, default: ., unless: -check --check -write=false, flags: -recursive -diff, whole: yes}
tofu: terraform
tofu fmt: terraform fmt
stylua: {edits: all, unless: -c --check, values: -f --config-path}
taplo: {}
taplo fmt: {edits: all, default: ., unless: --check, values: -c --config}
taplo format: taplo fmt
yamlfmt: {edits: all, unless: -lint -dry, values: -conf, whole: yes}
buf: {blind: yes}
buf format: {edits: all, default: ., when: -w --write}
dart: {blind: yes}
dart format: {edits: all, unless: -o --output}
dart fix: {edits: all, default: ., when: --apply}
dotnet: {blind: yes}
dotnet format: {edits: first, default: ., unless: --verify-no-changes}
mix: {blind: yes}
mix format: {edits: all, default: ., unless: --check-formatted --dry-run}
zig: {blind: yes}
zig fmt: {edits: all, unless: --check}
swiftformat: {edits: all, unless: --lint --dryrun, values: --config}
swiftlint: {edits: all, default: ., when: --fix --autocorrect, values: --config}
ktlint: {edits: all, default: ., when: -F --format}
google-java-format: {edits: all, when: -i -r --replace -replace, whole: yes}
scalafmt: {edits: all, default: ., unless: --test --check --list, values: -c --config}
nixfmt: {edits: all, unless: -c --check}

# Other programs that name their output
pytest: {blind: yes}
gcc: {creates: -o, values: -I -L -l -D -W -f -m -O -std -x, whole: yes, blind: yes}
cc: gcc
g++: gcc
c++: gcc
clang: gcc
clang++: gcc
rustc: {creates: -o, whole: yes}
pandoc: {creates: -o --output, values: -f -r -t -w -V -M -d -c -H -B -A -F -L}
dot: {creates: -o, values: -T -K -G -N -E}
openssl: {creates: -out -keyout}
pip-compile: {creates: -o --output-file, unless: -n --dry-run, blind: yes}

# Package managers. A command that only installs what the project lists is blind, like any runner.
npm install: {file: package.json, needs: operand --package-lock-only, chdir: --prefix -C, unless: -g --global --location --dry-run --no-save --save=false -h, values: -w --workspace, flags: -D -S -E -O -P -B -f -s --save --save-dev --save-exact --save-optional --save-peer --save-prod --dev --force --legacy-peer-deps --ignore-scripts --no-audit --no-fund --silent --quiet --verbose --prefer-offline --no-package-lock, special: effects.manifest}
npm i: npm install
npm add: npm install
npm uninstall: npm install
npm un: npm install
npm remove: npm install
npm rm: npm install
npm r: npm install
npm version: npm install
npm update: {file: package-lock.json package.json, chdir: --prefix -C, unless: -g --global --location --dry-run --no-package-lock -h, special: effects.manifest}
npm up: npm update
npm upgrade: npm update
npm dedupe: npm update
npm audit fix: npm update
npm pkg set: {file: package.json, chdir: --prefix -C, special: effects.manifest}
npm pkg delete: npm pkg set
npm pkg fix: npm pkg set
npm init: {creates: none, default: package.json, when: -y --yes, chdir: --prefix -C, blind: yes}
npm-check-updates: {file: package.json, needs: -u --upgrade, chdir: --cwd, unless: -g --global, special: effects.manifest}
ncu: npm-check-updates
pnpm add: {file: package.json, chdir: -C --dir --cwd, unless: -g --global --dry-run --no-save -h, values: -F --filter, special: effects.manifest}
pnpm install: {file: package.json, needs: operand --lockfile-only --fix-lockfile, chdir: -C --dir --cwd, unless: -g --global --dry-run --no-save --frozen-lockfile -h, values: -F --filter, flags: -D -d -E -O -P -w -r --save-dev --dev --save-exact --exact --save-optional --save-peer --save-prod --workspace-root --recursive --ignore-scripts --silent, special: effects.manifest}
pnpm i: pnpm install
pnpm remove: pnpm add
pnpm rm: pnpm add
pnpm uninstall: pnpm add
pnpm un: pnpm add
pnpm update: pnpm add
pnpm up: pnpm add
pnpm upgrade: pnpm add
pnpm dedupe: {file: pnpm-lock.yaml, chdir: -C --dir, unless: --check, special: effects.manifest}
pnpm audit: {file: package.json, needs: --fix, chdir: -C --dir, special: effects.manifest}
pnpm init: {creates: none, default: package.json}
yarn add: pnpm add
yarn remove: pnpm add
yarn up: pnpm add
yarn upgrade: pnpm add
yarn dedupe: {file: yarn.lock, chdir: --cwd, unless: -c --check, special: effects.manifest}
yarn init: pnpm init
yarn workspace: {stops: yes, relays: yes, special: wrappers.yarn_workspace}
bun install: pnpm install
bun i: pnpm install
bun add: pnpm add
bun a: pnpm add
bun remove: pnpm add
bun rm: pnpm add
bun update: pnpm add
deno add: {file: deno.json deno.jsonc package.json, special: effects.manifest}
deno remove: deno add
uv add: {file: pyproject.toml, chdir: --directory --project, unless: --script -h, special: effects.manifest}
uv remove: uv add
uv version: {file: pyproject.toml, needs: operand --bump, chdir: --directory --project, unless: --dry-run, values: --bump, special: effects.manifest}
uv lock: {file: uv.lock pyproject.toml, chdir: --directory --project, unless: --check --check-exists --locked --frozen --dry-run --script -h, special: effects.manifest}
uv sync: {file: uv.lock pyproject.toml, needs: -U --upgrade -P --upgrade-package, chdir: --directory --project, unless: --locked --frozen --dry-run --script, values: -p -P, special: effects.manifest}
uv init: {fills: first, default: ., chdir: --directory, unless: -h, values: --name -p --python --description --vcs --build-backend --author-from}
uv export: {creates: -o --output-file, chdir: --directory, values: -p, blind: yes}
uv pip compile: uv export
poetry add: {file: pyproject.toml, chdir: -C --directory -P --project, unless: --dry-run -h, values: -G -E, special: effects.manifest}
poetry remove: poetry add
poetry version: {file: pyproject.toml, needs: operand, chdir: -C --directory -P --project, unless: --dry-run, special: effects.manifest}
poetry lock: {file: poetry.lock pyproject.toml, chdir: -C --directory -P --project, unless: --check --dry-run -h, special: effects.manifest}
poetry update: poetry lock
pdm add: {file: pyproject.toml, chdir: -p --project, unless: -g --global --dry-run -h, values: -G, special: effects.manifest}
pdm remove: pdm add
pdm lock: {file: pdm.lock pyproject.toml, chdir: -p --project, unless: -g --global --check --dry-run --outdated -h, values: -G, special: effects.manifest}
pdm update: pdm lock
rye add: uv add
rye remove: uv add
pipenv install: {file: Pipfile, needs: operand, unless: --dry-run, flags: -d --dev --pre --skip-lock, special: effects.manifest}
pipenv uninstall: pipenv install
pipenv lock: {file: Pipfile.lock Pipfile, unless: --dry-run --outdated, special: effects.manifest}
pipenv update: pipenv lock
pipenv upgrade: pipenv lock
pixi add: {file: pixi.toml pyproject.toml, unless: -n --dry-run --check -h, values: --manifest-path -f -p, special: effects.manifest}
pixi remove: pixi add
pixi upgrade: pixi add
pixi update: {file: pixi.lock pixi.toml, unless: -n --dry-run --check -h, values: --manifest-path -e -p, special: effects.manifest}
pixi lock: pixi update
cargo add: {file: Cargo.toml, unless: -n --dry-run -h, values: --manifest-path -p -F, special: effects.manifest}
cargo remove: cargo add
cargo rm: cargo add
cargo upgrade: cargo add
cargo update: {file: Cargo.lock Cargo.toml, unless: -n --dry-run --locked -h, values: --manifest-path -p, special: effects.manifest}
cargo generate-lockfile: cargo update
cargo init: {fills: first, default: ., unless: -h, values: --name --vcs --edition --registry}
cargo new: cargo init
go get: {file: go.mod, chdir: -C, unless: -n -h -diff -json -print -modfile, whole: yes, special: effects.manifest}
go mod tidy: go get
go mod edit: go get
go mod init: {creates: none, default: go.mod}
go mod vendor: {fills: -o, default: vendor, chdir: -C}
go work use: {file: go.work, chdir: -C, unless: -json -print, whole: yes, special: effects.manifest}
go work edit: go work use
go work init: {creates: none, default: go.work}
bundle add: {file: Gemfile, special: effects.manifest}
bundle remove: bundle add
bundle update: {file: Gemfile.lock Gemfile, unless: --print, special: effects.manifest}
bundle lock: bundle update
composer: {chdir: -d --working-dir, blind: yes}
composer require: {file: composer.json, chdir: -d --working-dir, unless: --dry-run -h, special: effects.manifest}
composer remove: composer require
composer bump: composer require
composer update: {file: composer.lock composer.json, chdir: -d --working-dir, unless: --dry-run -h, special: effects.manifest}
composer upgrade: composer update
dotnet add: {unless: -h, values: --project, blind: yes, special: files.dotnet}
dotnet remove: dotnet add
dotnet package add: dotnet add
dotnet package remove: dotnet add
dotnet package update: dotnet add
dart pub add: {file: pubspec.yaml, chdir: -C --directory, unless: -n --dry-run -h, special: effects.manifest}
dart pub remove: dart pub add
dart pub upgrade: {file: pubspec.lock pubspec.yaml, chdir: -C --directory, unless: -n --dry-run -h, special: effects.manifest}
flutter pub add: dart pub add
flutter pub remove: dart pub add
flutter pub upgrade: dart pub upgrade
mix deps.update: {file: mix.lock, special: effects.manifest}
mix deps.unlock: {file: mix.lock, unless: --check-unused, special: effects.manifest}
swift package: {chdir: --package-path, blind: yes}
swift package update: {file: Package.resolved Package.swift, chdir: --package-path, unless: -n --dry-run, special: effects.manifest}
pod update: {file: Podfile.lock, chdir: --project-directory, special: effects.manifest}
devbox add: {file: devbox.json, chdir: -c --config, special: effects.manifest}
devbox rm: devbox add
pre-commit autoupdate: {file: .pre-commit-config.yaml, unless: -c --config, special: effects.manifest}

# Wrappers
env: {chdir: -C --chdir, values: -u --unset -P -S --split-string, stops: yes, relays: yes, special: wrappers.env}
sudo: {chdir: -D --chdir, values: -u --user -g --group -p -C -h, unless: -l --list, stops: yes, relays: yes, detaches: -b --background, special: wrappers.env}
doas: sudo
cross-env: env
timeout: {runs: 1, values: -k --kill-after -s --signal}
command: {runs: 0, unless: -v -V}
builtin: {runs: 0}
exec: {runs: 0, values: -a}
nohup: builtin
setsid: {runs: 0, detaches: yes}
busybox: builtin
chronic: builtin
unbuffer: builtin
time: {runs: 0, creates: -o --output, values: -f --format}
nice: {runs: 0, values: -n --adjustment}
ionice: {runs: 0, values: -c -n}
stdbuf: {runs: 0, values: -i -o -e}
taskset: {runs: 1}
xvfb-run: {runs: 0, values: -s -n}
strace: {runs: 0, creates: -o, values: -e -s -p}
flock: {values: -w --timeout -E, stops: yes, relays: yes, special: wrappers.flock}
watch: {values: -n --interval, stops: yes, special: wrappers.watch}
xargs: {values: -I -J -R -S -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file, suffix: -i -l, stops: yes, special: wrappers.xargs}
parallel: {values: -j --jobs -n -N, stops: yes, special: wrappers.parallel}
npx: {runs: 0, values: -p --package -w --workspace}
bunx: npx
pnpx: npx
npm: {values: --prefix -w --workspace --loglevel --registry, blind: yes}
npm exec: npx
npm x: npx
pnpm: {chdir: -C --dir, values: -F --filter, stops: yes, relays: yes, special: wrappers.package_manager}
pnpm exec: npx
pnpm dlx: npx
yarn: {chdir: --cwd, stops: yes, relays: yes, special: wrappers.package_manager}
yarn exec: npx
yarn dlx: npx
yarn run: yarn
bun: {chdir: --cwd, values: -e --eval -p --print, stops: yes, special: interpreters.node}
bun x: npx
bun run: yarn
uv: {chdir: --directory, values: --project, blind: yes}
uv run: {runs: 0, chdir: --directory, values: --with -w --with-requirements --with-editable --project -p --python --package --extra --group --only-group --env-file --index}
uv format: {edits: none, default: ., unless: --check --diff}
uv tool: {blind: yes}
uv tool run: uvx
uvx: {runs: 0, chdir: --directory, values: --from --with -w -p --python --index --index-url}
pipx: {blind: yes}
pipx run: {runs: 0, values: --spec --python}
poetry: {chdir: -C --directory, blind: yes}
poetry run: builtin
pipenv: pipx
pipenv run: {runs: 0, blind: yes}
pdm: pipx
pdm run: pipenv run
hatch: pipx
hatch run: pipenv run
hatch fmt: {edits: all, default: ., unless: --check}
rye: pipx
rye run: pipenv run
pixi: pipx
pixi run: {runs: 0, values: -e --environment --manifest-path, shell: yes, blind: yes}
pixi exec: {runs: 0, values: -s --spec -c --channel -w --with}
conda: pipx
conda run: {runs: 0, chdir: --cwd, values: -n --name -p --prefix}
mamba run: conda run
micromamba: {values: -n --name -p --prefix -r --root-prefix, blind: yes}
micromamba run: conda run
bundle: pipx
bundle exec: builtin
direnv exec: {runs: 1}
mise: {chdir: -C --cd, values: -E --env -j --jobs, blind: yes}
mise exec: {after: --, chdir: -C --cd, shell: -c --command}
mise x: mise exec
asdf exec: builtin
pyenv exec: builtin
rbenv exec: builtin
nodenv exec: builtin
corepack: builtin
fnm exec: {runs: 0, values: --using}
nvm exec: {runs: 1}
volta run: {runs: 0, values: --node --npm --pnpm --yarn --env}
rustup run: nvm exec
composer exec: builtin
opam exec: op run
stack exec: op run
devbox run: {runs: 0, after: --, values: -c --config -e --env --env-file, shell: yes, blind: yes}
devenv shell: op run
flox activate: {after: --, shell: -c --command}
nix: {values: --extra-experimental-features --experimental-features, blind: yes}
nix develop: {after: -c --command, blind: yes}
nix shell: nix develop
nix-shell: {after: --, shell: --run --command, blind: yes}
guix shell: {after: --}
op run: {runs: 0, after: --, values: --env-file}
doppler run: {runs: 0, after: --, values: -p --project -c --config, shell: --command}
infisical run: {runs: 0, after: --, values: -e --env --path, shell: -c --command}
dotenv: {runs: 0, values: -e -f --file -c -v}
dotenv run: builtin
dotenvx run: {runs: 0, after: --, values: -f --env-file -e --env}
env-cmd: {runs: 0, values: -f --file -e --environments -r --rc-file}
envchain: nvm exec
aws-vault exec: {runs: 1, after: --}
chamber exec: guix shell
sops exec-env: {runs: 1, shell: yes}
railway run: {runs: 0, values: -s --service -e --environment}
rtk: builtin
rtk proxy: {runs: 0, shell: yes}
rtk err: rtk proxy
rtk test: rtk proxy
rtk summary: rtk proxy
rtk run: {runs: 0, shell: -c --command}
rtk read: {reads: all, values: -l --level -m --max-lines --tail-lines}
rtk lint: eslint
rtk format: {edits: all, default: ., when: -w --write, blind: yes}

# zsh's own
print: {values: -u -f -v -C -x -X, stops: yes, special: echo.zsh_print}
noglob: builtin
nocorrect: builtin
repeat: {runs: 1}
chdir: cd
zmv: {unless: -n, values: -o -p -P, special: macos.zmv}
setopt: {}
unsetopt: {}
autoload: {}
rehash: {}
whence: {}
where: {}

# macOS
ditto: {unless: -h, values: --arch --bom --zlibCompressionLevel --keepBinariesList --keepBinariesPattern, special: macos.ditto}
chflags: chmod
xattr: {unless: -h, stops: yes, special: macos.xattr}
SetFile: {creates: all, values: -a -c -d -m -t}
dot_clean: {edits: all}
mkfile: {creates: rest}
plutil: {values: -convert -insert -replace -remove -extract -create -type -expect -o -e -bool -integer -float -string -date -data -xml -json, whole: yes, special: macos.plutil}
PlistBuddy: {values: -c, special: macos.plist_buddy}
defaults: {values: -host, whole: yes}
defaults write: {special: macos.defaults}
defaults delete: defaults write
defaults rename: defaults write
defaults import: defaults write
textutil: {unless: -stdout, values: -convert -cat -extension -output -format -encoding -inputencoding -font -fontsize -title, whole: yes, special: macos.textutil}
sips: {values: -o --out -g --getProperty -x --extractProfile -m --matchTo -e --embedProfile, special: macos.sips}
iconutil: {creates: -o --output, values: -c --convert, blind: yes}
screencapture: {creates: all, unless: -c, values: -t -T -R -l -D -V -G -B}
say: {creates: -o --output-file}
codesign: {edits: all, when: -s --sign --remove-signature, values: -s --sign -i --identifier -o --options -r --requirements --entitlements --keychain --prefix}
swift-format: {edits: all, when: -i --in-place, values: --configuration}
swift-format format: swift-format
swift format: swift-format
caffeinate: {runs: 0, values: -t -w}
arch: {runs: 0, values: -arch -d -e, whole: yes}
xcrun: {runs: 0, unless: -f -find --find, values: -sdk --sdk -toolchain --toolchain, whole: yes}
sandbox-exec: {runs: 0, values: -f -n -p -D}
taskpolicy: {runs: 0, values: -c -d -g -t -l -p}
lockf: {runs: 1, values: -t}
script: {runs: 1, values: -t -T, shell: -c --command, detaches: yes, blind: yes}
pbcopy: {}
pbpaste: {}
md5: {}
mdfind: {}
mdls: {}
otool: {}
sw_vers: {}

# GNU's programs, as Homebrew names them
gawk: awk
gbase64: base64
gbasename: basename
gcat: cat
gchgrp: chgrp
gchmod: chmod
gchown: chown
gcp: cp
gcsplit: csplit
gcut: cut
gdate: date
gdd: dd
gdiff: diff
gdirname: dirname
gdu: du
genv: env
gfind: find
ggrep: grep
ghead: head
ginstall: install
gln: ln
gls: ls
gmkdir: mkdir
gmkfifo: mkfifo
gmktemp: mktemp
gmv: mv
gnice: nice
gnohup: nohup
gpatch: patch
gprintf: printf
greadlink: readlink
grealpath: realpath
grm: rm
grmdir: rmdir
gsed: sed
gseq: seq
gshred: shred
gshuf: shuf
gsort: sort
gsplit: split
gstat: stat
gstdbuf: stdbuf
gtac: tac
gtail: tail
gtar: tar
gtee: tee
gtime: time
gtimeout: timeout
gtouch: touch
gtr: tr
gtruncate: truncate
guniq: uniq
gunlink: unlink
gwc: wc
gxargs: xargs

# Containers
docker: {values: -H --host -c --context --config -l --log-level, blind: yes}
docker exec: {values: -e --env --env-file -u --user -w --workdir --index -v --volume -p --publish --name --network --net --mount --platform --entrypoint -l --label -m --memory --cpus --add-host --pull -h --hostname, stops: yes, relays: yes, detaches: -d --detach, blind: yes, special: wrappers.container}
docker run: docker exec
docker compose: {values: -f --file -p --project-name --profile --env-file --project-directory, blind: yes}
docker compose exec: docker exec
docker compose run: docker exec
docker-compose: docker compose
docker-compose exec: docker exec
docker-compose run: docker exec
podman: docker
podman exec: docker exec
podman run: docker exec
kubectl: {values: -n --namespace --context --kubeconfig, blind: yes}
kubectl exec: {raw: yes, relays: yes, blind: yes, special: wrappers.container}

# Interpreters
bash: {values: -o -O --rcfile, flags: +e +x +u, unless: -n, stops: yes, relays: yes, special: interpreters.shell}
sh: bash
dash: bash
zsh: bash
ksh: bash
pwsh: {raw: yes, relays: yes, special: interpreters.powershell}
powershell: pwsh
cmd: pwsh
python: {raw: yes, special: interpreters.python}
py: python
pypy: python
json.tool: {creates: second, values: --indent}
zipfile: {raw: yes, special: archives.python_archive}
tarfile: zipfile
venv: {makes: all, values: --prompt}
virtualenv: {makes: all, values: -p --python --prompt}
node: {values: -e --eval -p --print -r --require --import --input-type, stops: yes, special: interpreters.node}
nodejs: node
tsx: node
ts-node: node
deno: {blind: yes}
deno eval: {stops: yes, special: interpreters.deno}
deno fmt: {edits: all, default: ., unless: --check, values: -c --config}
deno lint: {edits: all, default: ., when: --fix, values: -c --config}
perl: {values: -e -E, suffix: -i -M -m -I -F -C -x, unless: -c, stops: yes, special: interpreters.perl}
ruby: {chdir: -C, values: -e -r -I -E, suffix: -i -F -W -x, unless: -c, stops: yes, special: interpreters.perl}
php: {values: -r -d, unless: -l, stops: yes, special: interpreters.php}
