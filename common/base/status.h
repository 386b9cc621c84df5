/* Exit statuses. Scripts rely on these values. */
#pragma once

enum status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_GATE_MATCHED = 3,
	STATUS_TOO_THIN = 4,
};
