PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-fast lint tools
NPM := npm install --ignore-scripts --no-package-lock --no-audit --no-fund --prefix

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: .venv/ready
	$(BIN)/python fixtures/demo/run.py .demo $(if $(ENGINE),--engine $(ENGINE))

test: .venv/ready
	$(BIN)/pytest -q -n auto --dist worksteal

test-fast: .venv/ready
	$(BIN)/pytest -q -n auto --dist worksteal -m fast

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pinned outside tools for the tests that use them: the three real CLIs, GitHub's schemas, actionlint,
# the hook managers, Git LFS and Jujutsu.
tools:
	mkdir -p .tools
	cp -R .ci/clis .ci/schemas .ci/hook-managers .tools/
	$(NPM) .tools/clis
	node .tools/clis/node_modules/@anthropic-ai/claude-code/install.cjs
	$(NPM) .tools/schemas
	test -x .tools/actionlint/bin/actionlint || \
		micromamba create -q -y -p .tools/actionlint -c conda-forge actionlint=1.7.12 shellcheck
	$(NPM) .tools/hook-managers
	test -x .tools/hook-tools/bin/jj || micromamba create -q -y -p .tools/hook-tools -c conda-forge \
		jujutsu=0.40.0 pre-commit=4.7.0 git-lfs=3.7.1 ruby=4.0.6
