package readout

import (
	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/fetch/conn"
)

func unreachableHosts(state *ledger.Checkpoint) v1alpha1.UnreachableHosts {
	var u v1alpha1.UnreachableHosts
	for reason, hosts := range state.Unreachable {
		switch reason {
		case conn.ConnectionRefused:
			u.Refused += hosts
		case conn.Timeout:
			u.Silent += hosts
		case failure.NoSuchHost:
			u.Unknown += hosts
		default:
			u.Other += hosts
		}
	}
	return u
}
