PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and none should compile what an earlier one has.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench benchmarks fit anl speech real-model chain-tools tck

demo: .venv/installed
	@$(BIN)/higgle run demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# anvil and USDC's contracts, from npm. The wallet's tests skip without them.
chain-tools:
	$(PYTHON) -m settlement.rails.wallet.chain_tools

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	@$(BIN)/python benchmarks/headline.py

# Other quick ones. docs/performance.md leads to the rest.
benchmarks: .venv/installed-dev
	$(BIN)/python benchmarks/purchase.py
	$(BIN)/python benchmarks/price_list.py
	$(BIN)/python benchmarks/wire_signing.py
	$(BIN)/python benchmarks/wire_turn.py
	$(BIN)/python benchmarks/sweep_workers.py
	$(BIN)/python benchmarks/model_round.py

# Rewrites the default negotiators' constants. See docs/adaptive.md.
fit: .venv/installed-dev
	$(BIN)/python benchmarks/fit.py

# Their own requirements would bring in PyTorch and TensorFlow, which nine of the ten do without.
anl: .venv/installed-dev
	$(BIN)/pip install --quiet --no-deps --ignore-requires-python anl==0.1.13 anl-agents==0.2.0
	@$(BIN)/python benchmarks/anl.py

# Needs a corpus that is not in the repository: see docs/speech-rates.md.
speech: .venv/installed
	@$(BIN)/python benchmarks/speech.py

# A2A's compatibility kit, against a served supplier. TCK=DIR names a copy that you have.
TCK_COMMIT := 357c4a87afa2818731590647cccbea31c31733a2
TCK ?= .venv/tck-$(TCK_COMMIT)
tck: .venv/installed .venv/installed-tck | $(TCK)
	@$(BIN)/python benchmarks/a2a_tck.py $(TCK) .venv/tck/bin/python

.venv/tck-$(TCK_COMMIT): | $(BIN)/pip
	rm -rf $@.part
	git clone --quiet --no-checkout https://github.com/a2aproject/a2a-tck $@.part
	git -C $@.part checkout --quiet $(TCK_COMMIT)
	mv $@.part $@

.venv/installed-tck: | $(BIN)/pip
	$(PYTHON) -m venv .venv/tck
	.venv/tck/bin/pip install --quiet pytest pytest-asyncio httpx grpcio protobuf \
		googleapis-common-protos jsonschema
	@touch $@

# Opt-in: downloads a 3.4 GB model, and Ollama if it is not on the PATH. See docs/real-model.md.
real-model: .venv/installed-real-model
	$(BIN)/python benchmarks/model_real.py

.venv/installed-real-model: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[openai]' gguf huggingface-hub safetensors
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "higgle needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# Most of these packages' modules are never imported, so each is compiled on first use.
# INSTALLER=uv is several times as quick, but reads none of pip's settings, such as a mirror.
.venv/installed-dev: pyproject.toml | $(BIN)/pip
ifeq ($(INSTALLER),uv)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
else
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
endif
	@touch $@ .venv/installed
