AC_INIT([Odradek], [0.1.0], [], [odradek])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_SRCDIR([src/base/arena.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE

dnl Everything missing is reported at once, as one command to run.
missing=
AC_DEFUN([ODRADEK_MISSING], [missing="$missing $1"])
AC_DEFUN([ODRADEK_MODULE], [PKG_CHECK_EXISTS([$2], [$1_modules="$$1_modules $2"], [ODRADEK_MISSING([$3])])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing. Run: sudo apt-get install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing. Run: sudo apt-get install pkg-config])])
AM_PATH_PYTHON([3.9], [], [ODRADEK_MISSING([python3])])

ODRADEK_MODULE([core], [glib-2.0], [libglib2.0-dev])
ODRADEK_MODULE([core], [jansson], [libjansson-dev])
ODRADEK_MODULE([core], [libisal], [libisal-dev])
ODRADEK_MODULE([core], [zlib], [zlib1g-dev])
ODRADEK_MODULE([core], [liblz4], [liblz4-dev])
ODRADEK_MODULE([core], [libzstd], [libzstd-dev])
ODRADEK_MODULE([core], [snappy], [libsnappy-dev])
ODRADEK_MODULE([core], [libxxhash], [libxxhash-dev])
ODRADEK_MODULE([core], [openssl], [libssl-dev])
ODRADEK_MODULE([core], [krb5 krb5-gssapi], [libkrb5-dev])
ODRADEK_MODULE([core], [cjose], [libcjose-dev])
ODRADEK_MODULE([tools], [rdkafka], [librdkafka-dev])
AC_CHECK_LIB([zookeeper_mt], [zookeeper_init2], [:], [ODRADEK_MISSING([libzookeeper-mt-dev])])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([some packages are missing. On Debian or Ubuntu, run:
    sudo apt-get install$missing])])

PKG_CHECK_MODULES([CORE], [$core_modules])
PKG_CHECK_MODULES([RDKAFKA], [$tools_modules])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes],
                  [AC_MSG_WARN([make check will not run the unit tests. For them, run: sudo apt-get install check])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([sanitizer], [AS_HELP_STRING([--enable-sanitizer=address|thread],
                                           [build with AddressSanitizer and UBSan, or with ThreadSanitizer])])
AS_CASE([${enable_sanitizer:-no}],
        [address], [VARIANT_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"],
        [thread], [VARIANT_CFLAGS="-fsanitize=thread"],
        [no], [VARIANT_CFLAGS="-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection -fno-plt"],
        [AC_MSG_ERROR([--enable-sanitizer takes address or thread, not $enable_sanitizer])])

AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [leave out link-time optimisation, as the sanitizers do])])
AS_IF([test "${enable_sanitizer:-no}" = no && test "$enable_lto" != no], [VARIANT_CFLAGS="$VARIANT_CFLAGS -flto=auto"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [VARIANT_CFLAGS="$VARIANT_CFLAGS -Werror"])
AC_SUBST([VARIANT_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
