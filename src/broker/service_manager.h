/* service_manager.h - tells systemd how a service of Type=notify is doing. It does nothing without NOTIFY_SOCKET. */
#pragma once

/* Such as "READY=1". */
void service_manager_notify(const char *state);
