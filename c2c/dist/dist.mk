# Installing and packaging.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/c2c
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/man/%,$(wildcard docs/man/*.scd))
DOCUMENTS := README.md LICENSE
DOC_PAGES := $(wildcard docs/*.md docs/*.json)
EXAMPLES := $(wildcard docs/examples/*.c)
TARBALL := $(BUILD)/c2c-$(VERSION).tar.gz
DEB_WORK := $(abspath $(BUILD))/deb
DEB_ROOT := $(DEB_WORK)/debian/c2c

.PHONY: man install uninstall dist deb

man: $(MAN_PAGES) ## build the manual pages

$(BUILD)/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

install: $(BUILD)/c2c $(MAN_PAGES) ## install below PREFIX, within DESTDIR if that is set
	install -D -m 755 $(BUILD)/c2c "$(DESTDIR)$(BINDIR)/c2c"
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN_PAGES)
	install -D -m 644 c2c/dist/c2c.bash "$(DESTDIR)$(BASH_COMPLETION_DIR)/c2c"
	install -D -m 644 c2c/dist/c2c.zsh "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_c2c"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/c2c" docs/report.schema.json
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(DOCUMENTS)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs" $(DOC_PAGES)
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs/examples" $(EXAMPLES)

uninstall: ## remove what `make install` installed
	rm -f "$(DESTDIR)$(BINDIR)/c2c" "$(DESTDIR)$(BASH_COMPLETION_DIR)/c2c" \
		"$(DESTDIR)$(ZSH_COMPLETION_DIR)/_c2c" "$(DESTDIR)$(DATADIR)/c2c/report.schema.json" \
		$(foreach page,$(notdir $(MAN_PAGES)),"$(DESTDIR)$(MANDIR)/man1/$(page)") \
		$(foreach page,$(DOCUMENTS) $(DOC_PAGES) $(EXAMPLES),"$(DESTDIR)$(DOCDIR)/$(page)")
	for folder in "$(DESTDIR)$(DOCDIR)/docs/examples" "$(DESTDIR)$(DOCDIR)/docs" \
		"$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(DATADIR)/c2c"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

dist: ## write the source tarball
	@mkdir -p $(BUILD)
	tar -czf $(TARBALL) --transform 's|^|c2c-$(VERSION)/|S' --sort=name --owner=0 --group=0 \
		--numeric-owner --exclude=__pycache__ --exclude=.pytest_cache \
		Makefile $(DOCUMENTS) c2c mem common tests docs \
		$(wildcard .ci .clang-format .clang-tidy .flake8 .gitattributes .gitignore)

# dpkg-shlibdeps works out the dependencies from the program, so they fit the system that built it.
deb: $(BUILD)/c2c $(MAN_PAGES) ## write a Debian package for this distribution
	rm -rf $(DEB_WORK)
	umask 022 && $(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
		ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions
	strip $(DEB_ROOT)/usr/bin/c2c
	gzip -9n $(DEB_ROOT)/usr/share/man/man1/*
	mv $(DEB_ROOT)/usr/share/doc/c2c/LICENSE $(DEB_ROOT)/usr/share/doc/c2c/copyright
	install -d -m 755 $(DEB_ROOT)/DEBIAN
	cp c2c/dist/control $(DEB_WORK)/debian/control
	printf 'c2c (%s) unstable; urgency=medium\n\n  * Release.\n\n -- %s  %s\n' $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' c2c/dist/control)" "$$(date -R)" \
		>$(DEB_WORK)/debian/changelog
	cd $(DEB_WORK) && dpkg-shlibdeps debian/c2c/usr/bin/c2c && dpkg-gencontrol -Pdebian/c2c
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)
