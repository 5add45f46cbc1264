.PHONY: test image demo demo-down differential node-test bench mutants

# Every test, through a real API server where the tools for one can be had.
test:
	@scripts/test.sh

# A release build as an image archive. It needs no container engine, and pulls no image.
IMAGE ?= localhost/jobgate:0.1.0
image:
	cargo build --locked --release
	scripts/image.sh $${CARGO_TARGET_DIR:-target}/release/jobgate $(IMAGE) jobgate-image.tar

# A control plane to try examples/ against.
demo:
	@scripts/demo.sh up

demo-down:
	@scripts/demo.sh down

# jobgate against the API server's own validation and admission, and against the scheduler. KUBE_VERSION picks the release.
# JOBSET_WEBHOOK and JOBSET_WEBHOOK_CA add JobSet's own webhook as a judge; see docs/accuracy.md.
CASES ?= 20000
GANGS ?= 500
SEED ?= 12400000
differential:
	DIFFERENTIAL_CASES=$(CASES) DIFFERENTIAL_SEED=$(SEED) cargo test --locked --test suite differential::cluster -- --nocapture --skip ::scheduler::
	DIFFERENTIAL_CASES=$(GANGS) DIFFERENTIAL_SEED=$(SEED) cargo test --locked --test suite differential::cluster::scheduler -- --nocapture

# `why`, the chart and the reconciler on a node where containers really run. Needs root. PART=why runs only that.
node-test:
	@tests/node/run.sh $(PART)

# CPU, latency and memory over TLS. Pass peers in ARGS; see docs/performance.md.
bench:
	cargo bench --locked --bench load -- $(ARGS)

# Injects every 58th of cargo-mutants' small faults, and lists those that no test notices. SHARD=7/58 is another sample.
SHARD ?= 0/58
mutants:
	cargo mutants --output target --sharding round-robin --shard $(SHARD) $(ARGS)
