# A short front to CMake. `make` builds build/limn and its viewer. Each target installs what it needs.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CONFIGURE = cmake -S . -B build --log-level=WARNING
BUILD = cmake --build build --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test bench single packages clean

all: packages
	$(CONFIGURE)
	$(BUILD) --target limn_cli

demo: all
	build/limn render --quiet -o build/room.png
	build/limn render --mode pt --size 512x512 --spp 128 -o build/room-traced.png
	@echo "The pictures are $(CURDIR)/build/room.png and $(CURDIR)/build/room-traced.png"

test: packages
	@tools/install-packages xvfb libxtst-dev
	$(CONFIGURE) -DLIMN_TESTS=ON
	$(BUILD)
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

bench: packages
	tools/install-packages python3-numpy python3-pil
	$(CONFIGURE) -DLIMN_BENCHMARKS=ON
	$(BUILD) --target bench

single:
	python3 tools/make_single_header.py build/single/limn.h

packages:
	@tools/install-packages gcc g++ libc6-dev cmake pkg-config libjansson-dev libspng-dev \
		libdeflate-dev libjpeg-dev libwebp-dev libstb-dev libtinyexr-dev libtiff-dev \
		libmeshoptimizer-dev libdraco-dev libassimp-dev libsdl2-dev libcmocka-dev

clean:
	rm -rf build build-*
