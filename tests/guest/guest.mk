# Builds for arm64, and tests in QEMU guests: see docs/guests.md.

GUEST_DIR := $(abspath $(BUILD))/guest
ARM64_SYSROOT := $(GUEST_DIR)/arm64/sysroot
ARM64_LIBRARY_DIRS := $(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu:$(ARM64_SYSROOT)/lib/aarch64-linux-gnu
ARM64_PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(ARM64_SYSROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig $(PKG_CONFIG)
# The compiler has C library headers of its own, which must not mix with the sysroot's.
ARM64_CC := aarch64-linux-gnu-gcc --sysroot=$(ARM64_SYSROOT) \
	-isystem $(ARM64_SYSROOT)/usr/include/aarch64-linux-gnu -isystem $(ARM64_SYSROOT)/usr/include
ARM64_MAKE = $(MAKE) BUILD=$(BUILD)/arm64 AR=aarch64-linux-gnu-ar \
	CC='$(ARM64_CC)' PKG_CONFIG='$(ARM64_PKG_CONFIG)' \
	LDFLAGS='-Wl,-rpath-link,$(ARM64_LIBRARY_DIRS)'
GUEST_PACKAGES := qemu-system-x86 qemu-system-arm g++-aarch64-linux-gnu cpio
# pytest's status if GUEST_FLAGS leaves it no test. Without those flags, that is a failure.
NONE_SELECTED := $(if $(GUEST_FLAGS),5,0)

.PHONY: cross-arm64 test-guests guest-packages

cross-arm64: $(GUEST_DIR)/arm64/unpacked ## build $(BUILD)/arm64/c2c on an x86-64 Debian host
	+$(ARM64_MAKE) all

test-guests: test-programs $(GUEST_DIR)/amd64/unpacked $(GUEST_DIR)/arm64/unpacked ## test in x86-64 and arm64 guests with several nodes
	+$(ARM64_MAKE) test-programs
	$(PARALLEL_PYTEST) tests/guest/test_units.py $(GUEST_FLAGS) || [ $$? = $(NONE_SELECTED) ]
	$(PYTEST) tests/guest --ignore tests/guest/test_units.py $(GUEST_FLAGS) || \
		[ $$? = $(NONE_SELECTED) ]

guest-packages:
	@c2c/dist/install-packages $(GUEST_PACKAGES)

$(GUEST_DIR)/%/unpacked: tests/guest/unpack-packages | guest-packages
	$< $* $(@D)
	@touch $@
