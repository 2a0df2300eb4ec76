# The front door. `make help` lists the targets; docs/recipe.md explains them.

EXPERIMENT ?= demo
GPUS ?=
NODES ?=
ARGS ?=
ONLY ?=
PYTHON ?= python3

BIN := .venv/bin
INSTALLED := .venv/.installed
OVERRIDES = $(if $(GPUS),trainer.devices=$(GPUS)) $(if $(NODES),trainer.num_nodes=$(NODES)) $(ARGS)
STAGES := manifests curate tokenizer train evaluate

.PHONY: help install demo test bench lock $(STAGES)
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z ]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "%-12s %s\n", $$1, $$2}'

install: $(INSTALLED) ## Create .venv with the locked versions

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint requirements.lock --editable ".[dev]"
	touch $@

demo: $(INSTALLED) ## Every stage at toy scale, on synthetic speech
	$(BIN)/kikitori train demo $(OVERRIDES)

# Each stage knows from its inputs' fingerprints what is stale, which file times cannot tell make.
manifests: ## Check the corpora and write their manifests
curate: ## Select the training clips and write shards
tokenizer: ## Train the tokenizer
train: ## Train EXPERIMENT, or resume it
evaluate: ## CER by test set, decoder and look-ahead
$(STAGES): $(INSTALLED)
	$(BIN)/python -m recipes.$@ experiment=$(EXPERIMENT) $(OVERRIDES)

test: $(INSTALLED) ## Lint, type-check and test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

bench: $(INSTALLED) ## Time ours beside its peers; ONLY=<name> runs one
	$(BIN)/python -m tools.bench $(ONLY) $(ARGS)

lock: ## Pin the versions that are installed in .venv
	{ echo "# Written by \`make lock\`. Torch pins its own CUDA libraries."; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+.*//' | grep -vE '^(nvidia-|triton|cuda-)'; \
	} > .requirements.lock.partial && mv .requirements.lock.partial requirements.lock
