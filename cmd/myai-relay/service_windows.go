package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/kardianos/service"
	"github.com/spf13/cobra"
	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

const (
	installAdvice = "close the Services window if it is open, and try again"
	startAdvice   = `run "myai-relay" in a terminal, which shows what stops it`
)

// A double click on the program starts the host. Cobra would refuse it.
func init() { cobra.MousetrapHelpText = "" }

// prepareService gets the password and the right without which Windows starts no service as a user.
func prepareService(config *service.Config, _ stateDir) error {
	if err := requireElevation(); err != nil {
		return err
	}
	account, err := user.Current()
	if err != nil {
		return err
	}
	fmt.Printf("Windows password of %s: ", account.Username)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Println()
	if err != nil {
		return fmt.Errorf("cannot ask for the password (%w): run this in a terminal", err)
	}
	if err := grantServiceLogon(account.Uid); err != nil {
		return fmt.Errorf("cannot give %s the right to log on as a service: %w", account.Username, err)
	}
	if err := checkServiceLogon(account.Username, string(password)); err != nil {
		return err
	}
	config.UserName = account.Username
	config.Option["Password"] = string(password)
	config.Option[service.OnFailure], config.Option[service.OnFailureDelayDuration] = service.OnFailureRestart, "5s"
	// A service gets its user's own variables from Windows.
	config.EnvVars = nil
	return nil
}

func requireElevation() error {
	if !windows.GetCurrentProcessToken().IsElevated() {
		return errors.New("only an administrator can change services: run this in a terminal opened with Run as administrator")
	}
	return nil
}

func openService(config *service.Config) (service.Service, error) {
	if err := requireElevation(); err != nil {
		return nil, err
	}
	return service.New(nil, config)
}

// finishService returns what to tell the user.
func finishService(stateDir) string { return "It starts at boot." }
