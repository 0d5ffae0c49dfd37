# odradekd: it makes the other folders' parts and joins them. start.c and stop.c give the order.
bin_PROGRAMS += odradekd
odradekd_SOURCES = \
	src/broker/absence.c src/broker/absence.h \
	src/broker/broker.h src/broker/main.c src/broker/start.c src/broker/stop.c \
	src/broker/certificates.c src/broker/certificates.h \
	src/broker/config_follower.c src/broker/config_follower.h \
	src/broker/entity_follower.c src/broker/entity_follower.h \
	src/broker/features.c src/broker/features.h \
	src/broker/handover.c src/broker/handover.h \
	src/broker/identity.c src/broker/identity.h \
	src/broker/lifecycle.c src/broker/lifecycle.h \
	src/broker/listeners.c src/broker/listeners.h \
	src/broker/logbook.c src/broker/logbook.h \
	src/broker/logins.c src/broker/logins.h \
	src/broker/logs.c src/broker/logs.h \
	src/broker/quotas.c src/broker/quotas.h \
	src/broker/outage.c src/broker/outage.h \
	src/broker/service_manager.c src/broker/service_manager.h \
	src/broker/stall.c src/broker/stall.h \
	src/broker/reconfigure.c src/broker/reconfigure.h \
	src/broker/registration.c src/broker/registration.h \
	src/broker/takeover.c src/broker/takeover.h \
	src/broker/topic_ids.c src/broker/topic_ids.h
