# Each folder lists its own files in a local.mk. They are included in dependency order: a folder may include
# headers only from folders above it, and tests/lint/folder_order.py reads the order from here.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -Isrc $(CORE_CFLAGS)
# WITH_DEFAULTS() relies on a later initializer overriding an earlier one.
AM_CFLAGS = -std=gnu17 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-override-init -Wno-missing-field-initializers $(VARIANT_CFLAGS)
# The path is where bin/build-zookeeper-client puts its library.
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro,-z,now -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/../lib/odradek'
ARFLAGS = cr
LDADD = libodradek.a $(CORE_LIBS) -lzookeeper_mt

noinst_LIBRARIES = libodradek.a
libodradek_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = .dockerignore CONTRIBUTING.md Dockerfile README.md compose.yaml debian
unit_test_files =

include src/base/local.mk
include src/metrics/local.mk
include src/protocol/local.mk
include src/record/local.mk
include src/secrets/local.mk
include src/config/local.mk
include zk/local.mk
include src/tls/local.mk
include src/net/local.mk
include src/sasl/local.mk
include src/client/local.mk
include src/storage/local.mk
include src/migration/local.mk
include src/cluster/local.mk
include src/acl/local.mk
include src/quota/local.mk
include src/replica/local.mk
include src/controller/local.mk
include src/shard/local.mk
include src/group/local.mk
include src/txn/local.mk
include src/api/local.mk
include src/http/local.mk
include src/broker/local.mk
include src/tools/local.mk

include bin/local.mk
include tests/local.mk
include tests/bench/local.mk
include tests/faults/local.mk
include tests/fuzz/local.mk
include tests/lint/local.mk
include tests/sim/local.mk
