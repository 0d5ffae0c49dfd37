# An installation is laid out under $(pkgdatadir) as a checkout is, so the scripts need not know which they are in.
# Every link is relative, so it also works under DESTDIR, or after the whole prefix has moved.
EXTRA_DIST += bin config docs etc

scriptdir = $(pkgdatadir)/bin
script_SCRIPTS = bin/build-zookeeper-client
scriptlibdir = $(scriptdir)/lib
scriptlib_SCRIPTS = bin/lib/await-zookeeper bin/lib/container-start bin/lib/run-class bin/lib/server-start \
	bin/lib/server-stop bin/lib/tool
scriptlib_DATA = bin/lib/common.sh bin/lib/setup.sh
nobase_pkgdata_DATA = etc/alerts.yml etc/consumer.properties etc/producer.properties etc/server.properties \
	etc/zookeeper.properties etc/systemd/odradek.service etc/systemd/odradek-zookeeper.service \
	zk/library/secured.c zk/library/secured.h

dist_man_MANS = docs/odradekd.8
man_MANS = odradek.1
completiondir = $(datadir)/bash-completion/completions
completion_DATA = completion/odradek
CLEANFILES += odradek.1 completion/odradek

odradek.1: odradek$(EXEEXT)
	$(AM_V_GEN)./odradek --manual >$@

completion/odradek: odradek$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./odradek --completion >$@

# Prints each link of an installation, after its target.
list_links = \
	echo "$(bindir)" "$(pkgdatadir)/build"; \
	echo "$(bindir)/../lib" "$(pkgdatadir)/lib"; \
	echo "$(pkgdatadir)/etc" "$(pkgdatadir)/config"; \
	echo "$(localstatedir)/log/odradek" "$(pkgdatadir)/logs"; \
	echo "$(scriptlibdir)/tool" "$(scriptdir)/odradek"; \
	for name in $$(cd "$(srcdir)/bin" && echo kafka-* zookeeper-*); do \
		case $$name in \
		*-server-start*) script=server-start section=8 page=odradekd ;; \
		*-server-stop*) script=server-stop section=8 page=odradekd ;; \
		kafka-run-class*) script=run-class section=1 page=odradek ;; \
		*) script=tool section=1 page=odradek && echo "$(completiondir)/odradek" "$(completiondir)/$$name" ;; \
		esac; \
		echo "$(scriptlibdir)/$$script" "$(scriptdir)/$$name"; \
		echo "$(scriptdir)/$$name" "$(bindir)/$$name"; \
		echo "$(mandir)/man$$section/$$page.$$section" "$(mandir)/man$$section/$$name.$$section"; \
	done

install-data-hook:
	$(MKDIR_P) "$(DESTDIR)$(bindir)" "$(DESTDIR)$(localstatedir)/log/odradek"
	@{ $(list_links); } | while read -r target link; do \
		ln -sfn "$$(realpath -ms --relative-to="$${link%/*}" "$$target")" "$(DESTDIR)$$link" || exit; \
	done

uninstall-hook:
	@{ $(list_links); } | while read -r target link; do rm -f "$(DESTDIR)$$link" || exit; done
