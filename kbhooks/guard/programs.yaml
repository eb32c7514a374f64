# What each program writes. docs/guard.md explains the keys that `guard.programs` shares with this file.
# A value is words between spaces. A row that is a name stands for that program's row.
# These keys are for this file alone:
#   special  the function in programs/ that follows the program, where a row cannot say enough
#   prints   the function that tells what it prints, for commands that take their arguments from it
#   passes   it prints some of the lines that it is given
#   stops    its flags end at the first operand
#   raw      its arguments are not flags and operands
#   suffix   flags whose value, if any, is attached
#   flags    flags that must not be read as several short ones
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
git merge: {values: -m -s -X, special: git.index}
git rebase: {unless: --show-current-patch, values: -x -s -X, special: git.index}
git am: git rebase
git pull: {unless: --dry-run, values: -s -X, special: git.index}
git cherry-pick: git merge
git revert: git merge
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
git subtree add: git merge
git subtree pull: git merge
git subtree merge: git merge
git lfs: {}
git lfs pull: git reset
git lfs checkout: git reset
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
shopt: {}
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
touch: {creates: all, values: -d -r -t --date --reference}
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
split: {values: -l -b -n -a -C --lines --bytes, special: files.split}
csplit: {creates: -f --prefix, default: xx00, values: -b -n}
cp: {values: -t --target-directory -S --suffix, special: copies.copy}
mv: {values: -t --target-directory -S --suffix, special: copies.move}
ln: {values: -t --target-directory -S --suffix, special: copies.link}
install: {values: -t --target-directory -m --mode -o --owner -g --group -S, special: copies.install}
rsync: {unless: -n --dry-run --list-only, values: -e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --chmod, special: copies.sync}
scp: {values: -P -i -o -F -J -l, special: copies.sync}
rename: {unless: -n --nono --no-act, special: files.rename}
find: {raw: yes, special: find.find}
fd: {raw: yes, special: find.fd}
fdfind: fd

# Editing in place
sed: {script: -e -f --expression --file, suffix: -i -I, values: -l, edits: all, when: -i -I --in-place, reads: all, special: sed_awk.sed, prints: ls.column}
gsed: sed
awk: {script: -f --file -e --source, values: -F -v -i --include, special: sed_awk.awk, prints: ls.column}
gawk: awk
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
gtar: tar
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
gofmt: {edits: all, when: -w, values: -r -local}
goimports: gofmt
gofumpt: gofmt
golines: gofmt
golangci-lint: {}
golangci-lint run: {edits: all, default: ., when: --fix, values: -c --config}
golangci-lint fmt: {edits: all, default: ., unless: -d --diff, values: -c --config}
go: {chdir: -C, blind: yes}
go fmt: {edits: all, default: ., unless: -n}
go fix: {edits: all, default: ., unless: -diff}
go mod: {blind: yes}
go mod tidy: {creates: none, default: go.mod, unless: -diff}
go mod init: go mod tidy
go build: {creates: -o, flags: -mod -modfile -work -toolexec -cover -pgo -overlay, blind: yes}
rustfmt: {edits: all, unless: --check --emit --print-config, values: --edition --config --config-path}
cargo: {flags: +nightly +stable +beta, chdir: -C, blind: yes}
cargo fmt: {edits: none --manifest-path, default: ., unless: --check}
cargo fix: cargo fmt
cargo clippy: {edits: none --manifest-path, default: ., when: --fix}
clang-format: {edits: all, when: -i, unless: -n --dry-run, values: -style --style -fallback-style -assume-filename -lines}
clang-tidy: {edits: first, when: -fix --fix -fix-errors --fix-errors, values: -p -checks -config}
shfmt: {edits: all, when: -w --write, values: -i -ln}
rubocop: {edits: all, default: ., when: -a -A -x --autocorrect --autocorrect-all --auto-correct --fix --fix-layout, values: -c --config -f --format -r}
standardrb: rubocop
php-cs-fixer: {}
php-cs-fixer fix: {edits: all, default: ., unless: --dry-run, values: --config}
phpcbf: {edits: all}
pint: {edits: all, default: ., unless: --test, values: --config}
terraform: {chdir: -chdir, blind: yes}
terraform fmt: {edits: all, default: ., unless: -check --check -write=false, flags: -recursive -diff}
tofu: terraform
tofu fmt: terraform fmt
stylua: {edits: all, unless: -c --check, values: -f --config-path}
taplo: {}
taplo fmt: {edits: all, default: ., unless: --check, values: -c --config}
taplo format: taplo fmt
yamlfmt: {edits: all, unless: -lint -dry, values: -conf}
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
google-java-format: {edits: all, when: -i -r --replace}
scalafmt: {edits: all, default: ., unless: --test --check --list, values: -c --config}
nixfmt: {edits: all, unless: -c --check}

# Other programs that name their output
pytest: {blind: yes}
gcc: {creates: -o, values: -I -L -l -D -W -f -m -O -std -x, blind: yes}
cc: gcc
g++: gcc
c++: gcc
clang: gcc
clang++: gcc
rustc: {creates: -o}
pandoc: {creates: -o --output}
dot: {creates: -o, values: -T -K -G -N -E}
openssl: {creates: -out -keyout}
pip-compile: {creates: -o --output-file, unless: -n --dry-run, blind: yes}

# Wrappers
env: {chdir: -C --chdir, values: -u --unset -S --split-string, stops: yes, relays: yes, special: wrappers.env}
sudo: {chdir: -D --chdir, values: -u --user -g --group -p -C -h, unless: -l --list, stops: yes, relays: yes, detaches: -b --background, special: wrappers.env}
doas: sudo
cross-env: env
timeout: {runs: 1, values: -k --kill-after -s --signal}
gtimeout: timeout
command: {runs: 0, unless: -v -V}
builtin: {runs: 0}
exec: {runs: 0, values: -a}
nohup: builtin
setsid: {runs: 0, detaches: yes}
busybox: builtin
chronic: builtin
unbuffer: builtin
caffeinate: builtin
time: {runs: 0, creates: -o --output, values: -f --format}
nice: {runs: 0, values: -n --adjustment}
ionice: {runs: 0, values: -c -n}
stdbuf: {runs: 0, values: -i -o -e}
taskset: {runs: 1}
xvfb-run: {runs: 0, values: -s -n}
strace: {runs: 0, creates: -o, values: -e -s -p}
flock: {values: -w --timeout -E, stops: yes, relays: yes, special: wrappers.flock}
watch: {values: -n --interval, stops: yes, special: wrappers.watch}
xargs: {values: -I -J -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file, suffix: -i -l, stops: yes, special: wrappers.xargs}
parallel: {values: -j --jobs -n -N, stops: yes, special: wrappers.parallel}
npx: {runs: 0, values: -p --package -w --workspace}
bunx: npx
pnpx: npx
npm: {values: --prefix -w --workspace, blind: yes}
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
pipenv run: builtin
pdm: pipx
pdm run: builtin
hatch: pipx
hatch run: builtin
hatch fmt: {edits: all, default: ., unless: --check}
rye: pipx
rye run: builtin
pixi: pipx
pixi run: {runs: 0, values: -e --environment}
conda: pipx
conda run: {runs: 0, chdir: --cwd, values: -n --name -p --prefix}
mamba run: conda run
micromamba run: conda run
bundle: pipx
bundle exec: builtin
direnv exec: {runs: 1}
mise exec: builtin
rtk: builtin
dotenv: {runs: 0, values: -e -f}
dotenv run: builtin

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
