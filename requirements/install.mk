# Installs and locks the environments; included by the Makefile.
# Each step ends by touching a stamp, and writes to stderr only: stdout is for `--json`.

TOKENIZER := HuggingFaceTB/SmolLM2-135M-Instruct
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check
SYNC := $(UV) pip sync --quiet --require-hashes
# Without compiled bytecode, Prefect's first start takes twice as long.
ADD := $(UV) pip install --quiet --python .venv --require-hashes --no-deps --compile-bytecode \
    --requirements
APT_INSTALL := apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes \
    --no-install-recommends
CAN_USE_APT := [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null
COMPILE := $(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes \
    --custom-compile-command 'make lock'

install: .venv/.installed

tools: chromium $(foreach tool,base services tokenizer datasets36 verl model,.tools/$(tool)/.installed)

.venv/.bootstrapped:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	    echo "rlprep needs Python 3.11 or later, but $(PYTHON) is" \
	        "$$("$(PYTHON)" --version 2>&1 | grep '^Python' || echo missing)." \
	        "Choose another, as in: make demo PYTHON=python3.12" >&2; exit 1; }
	@echo 'Creating .venv' >&2
	@"$(PYTHON)" -m venv --clear .venv >&2
	@$(BIN)/python $(PIP_INSTALL) --require-hashes --requirement requirements/uv.txt >&2
	@touch $@

# This removes nothing, so the tools for development stay if they are there.
.venv/.dependencies: requirements/run.txt .venv/.bootstrapped
	@echo 'Installing the locked dependencies' >&2
	@$(ADD) $< >&2
	@touch $@

.venv/.runnable: pyproject.toml .venv/.dependencies
	@$(UV) pip install --quiet --python .venv --no-deps --no-build-isolation --editable . >&2
	@$(BIN)/python -m compileall -q flows pipelines schemas src trainer/rlprep_verl >&2
	@touch $@

# The sync only removes what the lock no longer lists. It is told of rlprep so that it keeps it.
.venv/.installed: requirements/dev.txt .venv/.runnable
	@echo 'Installing the locked tools for development' >&2
	@$(ADD) $< >&2
	@echo '--editable .' | $(UV) pip sync --quiet --python .venv --no-build-isolation $< - >&2
	@touch $@

# `make lock` and git rewrite files without changing them. A copy that is renewed only when the
# text differs keeps that from rebuilding gigabytes.
.tools/%.txt: requirements/%.txt
	@mkdir -p $(@D)
	@cmp -s $< $@ || cp $< $@

.tools/services/.installed: .tools/services.txt
	@command -v micromamba >/dev/null || { \
	    echo 'The test servers are installed by micromamba, which is not on PATH.' \
	        'Install it (on macOS: brew install micromamba), or run `make test`.' >&2; exit 1; }
	@echo 'Installing the test servers into $(@D)' >&2
	@rm -rf $(@D)
	@micromamba create --yes --quiet --prefix "$$PWD/$(@D)" \
	    --override-channels --channel conda-forge --file $< >&2
	@touch $@

# A system package, so it has no stamp: it may come or go without the checkout knowing.
.PHONY: chromium
chromium:
	@command -v chromedriver >/dev/null && exit; \
	$(CAN_USE_APT) || { \
	    echo 'The browser tests need Chromium, and chromedriver on PATH. Install them (on Debian:' \
	        'sudo apt-get install chromium chromium-driver), or run `make test`.' >&2; exit 1; }; \
	echo 'Installing Chromium and its driver with apt-get' >&2; \
	$(APT_INSTALL) chromium chromium-driver fonts-dejavu-core >&2

# Without root the other tests can still run, so this only warns, and the image's tests fail.
.PHONY: buildah
buildah:
	@$(CAN_USE_APT) || { echo 'The tests of the Docker image need root on Debian, for buildah' \
	    'and mmdebstrap. They will fail here: see docs/guides/development.md.' >&2; exit; }; \
	command -v buildah >/dev/null && command -v mmdebstrap >/dev/null && exit; \
	echo 'Installing buildah and mmdebstrap with apt-get' >&2; \
	$(APT_INSTALL) buildah mmdebstrap >&2

# A stand-in for Python's own image, made from this machine's Debian sources, so that no registry
# of images is needed. The namespaces take mmdebstrap's files, mounts and processes along even if
# it is killed.
.tools/base/.installed: | buildah
	@$(CAN_USE_APT) || exit 0; \
	echo 'Making a base for the Docker image in $(@D)' >&2; \
	rm -rf $(@D) && mkdir -p $(@D) && . /etc/os-release && \
	unshare --mount-proc --pid --kill-child \
	    sh -c 'mount --types=tmpfs tmpfs /var/tmp && TMPDIR=/var/tmp exec "$$0" "$$@"' \
	    mmdebstrap --quiet --mode=root --variant=minbase \
	    --include=ca-certificates,netbase,python3,python3-pip,python-is-python3,tzdata \
	    --dpkgopt=force-unsafe-io "$$VERSION_CODENAME" $(@D)/root.tar \
	    $(wildcard /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources) \
	    </dev/null >&2 && touch $@

.tools/tokenizer/.installed: | .venv/.dependencies
	@echo 'Downloading the tokenizer of $(TOKENIZER) into $(@D)' >&2
	@HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 \
	    $(BIN)/hf download --quiet $(TOKENIZER) --local-dir $(@D) \
	    config.json special_tokens_map.json tokenizer.json tokenizer_config.json >&2
	@touch $@

# The script runs in verl's environment, which has the gguf package.
.tools/model/.installed: | .venv/.dependencies .tools/verl/.installed
	@echo 'Downloading $(TOKENIZER) into $(@D), and converting it to GGUF' >&2
	@HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 \
	    $(BIN)/hf download --quiet $(TOKENIZER) --local-dir $(@D)/source \
	    config.json model.safetensors tokenizer.json tokenizer_config.json >&2
	@.tools/verl/bin/python requirements/to_gguf.py $(@D)/source $(@D)/model.gguf >&2
	@rm -rf $(@D)/source
	@touch $@

.tools/datasets36/.installed: .tools/datasets36.txt | .venv/.bootstrapped
	@echo 'Installing datasets 3.6 into $(@D)' >&2
	@$(BIN)/python -m venv --clear --without-pip $(@D) >&2
	@$(SYNC) --python $(@D) $< >&2
	@touch $@

# Only `make bench` needs this one. With bytecode, so that the peer isn't timed while it compiles.
.tools/datatrove/.installed: .tools/datatrove.txt | .venv/.bootstrapped
	@echo 'Installing datatrove into $(@D)' >&2
	@$(BIN)/python -m venv --clear --without-pip $(@D) >&2
	@$(SYNC) --python $(@D) --compile-bytecode $< >&2
	@touch $@

# No bytecode here: tests import a small part of these gigabytes, and compile that as they do.
.tools/verl/.installed: .tools/verl.txt .tools/torch.txt | .venv/.bootstrapped
	@echo 'Installing verl into $(@D)' >&2
	@$(BIN)/python -m venv --clear $(@D) >&2
	@$(SYNC) --python $(@D) $< >&2
	@$(@D)/bin/python $(PIP_INSTALL) --no-compile --no-warn-conflicts \
	    --requirement requirements/torch.txt >&2
	@touch $@

# Pins that still fit are kept, unless ARGS has --upgrade or --upgrade-package NAME.
lock: .venv/.bootstrapped
	@$(WITH_ARGS) $(COMPILE) requirements/uv.in --output-file requirements/uv.txt
	@$(WITH_ARGS) $(COMPILE) pyproject.toml --group dev --constraints requirements/uv.in \
	    --constraints requirements/platforms.in --output-file requirements/dev.txt
	@$(COMPILE) pyproject.toml --group build --constraints requirements/dev.txt --no-annotate \
	    --output-file requirements/run.txt
	@$(WITH_ARGS) $(COMPILE) requirements/datasets36.in --output-file requirements/datasets36.txt
	@$(WITH_ARGS) $(COMPILE) requirements/datatrove.in --output-file requirements/datatrove.txt
	@$(WITH_ARGS) $(COMPILE) requirements/verl.in --config-file requirements/verl.toml \
	    --constraints requirements/torch.txt --no-emit-package torch \
	    --output-file requirements/verl.txt
