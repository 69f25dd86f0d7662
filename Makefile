BIN := .venv/bin
PIN := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run install install-dev demo test test-slow test-llm test-s3 chaos lint protos pins weights bench image

run: install
	@exec $(BIN)/ablage up $(ARGS)

install:
	@scripts/install.sh

install-dev:
	@scripts/install.sh --dev

demo: install
	@$(BIN)/ablage demo

test: install-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-slow: install-dev
	$(BIN)/pytest -m 'slow and not s3' $(ARGS)

test-llm: install-dev
	scripts/test-llm.sh $(ARGS)

test-s3: install-dev
	scripts/test-s3.sh $(ARGS)

chaos: install-dev
	$(BIN)/pytest -m slow -s tests/chaos $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	scripts/protos.sh --check

protos: install-dev
	scripts/protos.sh

pins: install
	$(PIN) pyproject.toml --output-file requirements.txt
	$(PIN) --group dev --constraint requirements.txt --output-file requirements-dev.txt

weights: install-dev
	$(BIN)/python -m scripts.weights $(ARGS)

bench: install-dev
	$(BIN)/python -m benchmarks $(ARGS)

image: install-dev
	$(BIN)/python deploy/build_image.py $(ARGS)
