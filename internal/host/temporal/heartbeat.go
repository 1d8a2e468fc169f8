package temporal

import (
	"cmp"
	"fmt"
	"time"
)

// HeartbeatVariable sets Record.HeartbeatTimeout for a new run.
const HeartbeatVariable = "REIN_HEARTBEAT_TIMEOUT"

// A paid step runs twice if its worker goes unheard for longer than the timeout, so the default outlasts a change of
// network. A dead worker's steps wait for as long.
const (
	defaultHeartbeatTimeout = 30 * time.Second
	leastHeartbeatTimeout   = 3 * heartbeatInterval
)

// ParseHeartbeatTimeout reads the value of HeartbeatVariable, and gives zero for an empty one.
func ParseHeartbeatTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if text != "" && (err != nil || timeout < leastHeartbeatTimeout) {
		return 0, fmt.Errorf("%s is %q; give a time of at least %s, such as 2m, or unset it", HeartbeatVariable, text, leastHeartbeatTimeout)
	}
	return timeout, nil
}

func (r *run) heartbeatTimeout() time.Duration {
	return cmp.Or(r.HeartbeatTimeout, defaultHeartbeatTimeout)
}
