# The authorizer: ACLs in memory (acl_set), their changes in ZooKeeper, and the check. Start at authorizer.h.
libodradek_a_SOURCES += \
	src/acl/acl_set.c src/acl/acl_set.h \
	src/acl/admin.h src/acl/create.c src/acl/delete.c src/acl/describe.c \
	src/acl/authorizer.c src/acl/authorizer.h \
	src/acl/current.c src/acl/current.h \
	src/acl/edits.c src/acl/edits.h \
	src/acl/follower.c src/acl/follower.h \
	src/acl/load.c src/acl/load.h

unit_test_files += tests/unit/acl_set_test.c
