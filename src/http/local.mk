libodradek_a_SOURCES += \
	src/http/chart.c src/http/chart.h \
	src/http/cluster_survey.c src/http/cluster_survey.h \
	src/http/history.c src/http/history.h \
	src/http/html.c src/http/html.h \
	src/http/http_server.c src/http/http_server.h \
	src/http/lag.c src/http/lag.h \
	src/http/metrics.c src/http/metrics.h \
	src/http/monitor.c src/http/monitor.h \
	src/http/observed.h \
	src/http/page.c src/http/page.h \
	src/http/page_style.h

EXTRA_DIST += src/http/README.md
