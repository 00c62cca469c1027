PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -c deploy/constraints.txt
PINS := pyproject.toml deploy/constraints.txt
DATA_OPTION = --data $(or $(DATA),$(error name the data folder: make $@ DATA=path))

.PHONY: help demo stack install test drill bench papers gpu services-up services-down

help:  ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 22

demo: .venv/.core  ## Screen sample comments and open the review console, with no servers
	@$(BIN)/flagline demo

stack: .venv/.core services-up  ## The same on real Kafka and Redis
	@$(BIN)/flagline demo --stack

install: .venv/.extras  ## Create .venv with every extra

test: .venv/.extras  ## Format, lint, types and tests, on real services
	@deploy/local/require.sh java mvn redis-server postgres chromium promtool weed
	@$(PYTHON) -c "from deploy.local.kafka_broker import kafka_jars; kafka_jars()"
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

drill: .venv/.extras  ## Inject every fault, and count the flags that went missing
	@deploy/local/require.sh java mvn redis-server
	$(BIN)/pytest tests/drill -m "slow or not slow"

bench: .venv/.extras  ## The benchmarks; DATA= names the data folder
	@deploy/local/require.sh java mvn redis-server
	$(BIN)/python -m tests.benchmarks $(DATA_OPTION)

papers: .venv/.extras  ## Train the published systems and compare them; takes DATA= too
	$(BIN)/python -m tests.benchmarks.papers $(DATA_OPTION)

gpu: .venv/.extras  ## The CUDA tests and benchmark, with no servers; takes DATA= too
	$(BIN)/pytest -m cuda
	$(BIN)/python -m tests.benchmarks.gpu $(DATA_OPTION)

services-up:  ## Start Kafka on 127.0.0.1:19092 and Redis on 127.0.0.1:16379
	@deploy/local/require.sh java mvn redis-server ps
	@$(PYTHON) -m deploy.local up

services-down:  ## Stop them and remove their data
	@$(PYTHON) -m deploy.local down

$(UV): deploy/constraints.txt
	$(PYTHON) -m venv --clear .uv
	.uv/bin/pip install --quiet --disable-pip-version-check -c deploy/constraints.txt uv

# uv finds the Python that .python-version names, or downloads it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed

.venv/.core: $(PINS) .venv/pyvenv.cfg | $(UV)
	$(INSTALL) -e .
	@touch $@

.venv/.extras: $(PINS) .venv/pyvenv.cfg | $(UV)
	$(INSTALL) -e . -r pyproject.toml --all-extras
	@touch $@ .venv/.core
