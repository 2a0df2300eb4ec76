# The front door. `make help` lists the targets; docs/recipe.md explains them.

GPUS ?=
NODES ?=
NODE_RANK ?= 0
MASTER ?= 127.0.0.1:29500
ARGS ?=
ONLY ?=
PYTHON ?= python$(shell cat .python-version)

BIN := .venv/bin
INSTALLED := .venv/.installed
# Of a target whose default experiment is $(1).
SETTINGS = experiment="$(or $(EXPERIMENT),$(1))" \
	$(if $(GPUS),trainer.devices=$(GPUS)) $(if $(NODES),trainer.num_nodes=$(NODES)) $(ARGS)
# On one node, Lightning starts the ranks.
TORCHRUN = $(BIN)/torchrun --nnodes $(NODES) --node-rank $(NODE_RANK) \
	--nproc-per-node $(or $(GPUS),1) --rdzv-endpoint $(MASTER) --shutdown-timeout 170
TRAIN := recipes.train
# With exec, make outlives the trainer after a SIGTERM, so a scheduler lets it save.
LAUNCH = exec $(if $(NODES),$(TORCHRUN),$(BIN)/python)

BEFORE_TRAINING := manifests curate tokenizer preflight
AFTER_TRAINING := evaluate export report publish
TRAINING := demo pretrain finetune mixtures factorial accent assess

.PHONY: help install test bench lock train lexicon $(BEFORE_TRAINING) $(TRAINING) $(AFTER_TRAINING)
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z ]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "%-12s %s\n", $$1, $$2}'

install: $(INSTALLED) ## Create .venv with the locked versions

# NeMo imports a pure-Python logger whose package claims to need a Python older than 3.14.
$(INSTALLED): pyproject.toml requirements.lock .python-version
	[ "$$($(BIN)/python -V 2>&1)" = "$$($(PYTHON) -V)" ] || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --ignore-requires-python --constraint requirements.lock --editable ".[dev]"
	touch $@

demo: ## Every stage at toy scale, on synthetic speech
manifests: ## Check the corpora and write their manifests
curate: ## Audit and select the training clips, and write shards
tokenizer: ## Train the tokenizer
preflight: ## Check the data, the disk and the device
pretrain: ## Pre-train on ReazonSpeech, or resume
finetune: ## Fine-tune the pre-trained model, or resume
train: ## Run any EXPERIMENT's stages, or resume
mixtures: ## The paper's five fine-tuning mixtures
factorial: ## The paper's 2x2 study
accent: ## Every row of the accent paper's tables
assess: ## Train the model of `kikitori assess`
lexicon: ## Build the UniDic lexicon for fusion
evaluate: ## CER by test set, decoder and look-ahead
export: ## Write the model as a folder for the fast runtime
report: ## The paper's tables, from every evaluated run
publish: ## Write a folder that is fit to publish; uploads only when told to

# Each stage knows from its inputs' fingerprints what is stale, which file times cannot tell make.
$(BEFORE_TRAINING): $(INSTALLED)
	$(BIN)/python -m recipes.$@ $(call SETTINGS,pretrain)

$(TRAINING): $(INSTALLED)
	$(LAUNCH) -m $(TRAIN) $(call SETTINGS,$@)

train: $(INSTALLED)
	$(LAUNCH) -m $(TRAIN) $(call SETTINGS,$(or $(EXPERIMENT),$(error set EXPERIMENT=NAME)))

lexicon: $(INSTALLED)
	$(BIN)/python -m recipes.$@ $(call SETTINGS,accent-fastconformer)

$(AFTER_TRAINING): $(INSTALLED)
	$(if $(filter 0,$(NODE_RANK)),$(BIN)/python -m recipes.$@ $(call SETTINGS,finetune))

test: $(INSTALLED) ## Lint, type-check and test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

bench: $(INSTALLED) ## Time ours beside its peers; ONLY=<name> runs one
	$(BIN)/python -m tools.bench $(ONLY) $(ARGS)

lock: ## Pin the versions that are installed in .venv
	{ echo "# Written by \`make lock\`. Torch pins its own CUDA libraries."; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+.*//' | grep -vE '^(nvidia-|triton|cuda-)'; \
	} > .requirements.lock.partial && mv .requirements.lock.partial requirements.lock
