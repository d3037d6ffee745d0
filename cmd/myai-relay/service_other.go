//go:build !linux && !windows

package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/kardianos/service"
)

const (
	installAdvice = "check that ~/Library/LaunchAgents can be written"
	startAdvice   = "log in at the Mac's own screen, where launchd starts it"
)

func prepareService(config *service.Config, state stateDir) error {
	config.Option["RunAtLoad"], config.Option["KeepAlive"] = true, true
	config.Option["LogDirectory"] = string(state)
	return nil
}

func openService(config *service.Config) (service.Service, error) {
	if runtime.GOOS != "darwin" {
		return nil, errors.New(`the service needs systemd, launchd or Windows: have your own supervisor run "myai-relay serve"`)
	}
	return service.New(nil, config)
}

// finishService returns what to tell the user.
func finishService(state stateDir) string {
	return fmt.Sprintf("It starts when you log in, and logs to %s.", state.path(serviceName+".out.log"))
}
