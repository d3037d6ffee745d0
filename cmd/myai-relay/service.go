package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/kardianos/service"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const serviceName = "myai-relay"

// serviceVariables are copied into the service, to find Ollama and cloudflared as the user's shell does.
var serviceVariables = []string{"OLLAMA_HOST", "PATH"}

func serviceCommand(state *stateDir) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "service",
		Short:   "Run the host in the background, and after every reboot",
		Example: "  myai-relay service install\n  myai-relay status",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Install and start the service, as this user, with the settings in config.toml",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return installService(*state) },
	}, &cobra.Command{
		Use:   "uninstall",
		Short: "Stop and remove the service, and keep the state folder",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return uninstallService() },
	})
	return cmd
}

func installService(state stateDir) error {
	if err := refuseSudo(); err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if strings.Contains(program, "go-build") {
		return errors.New(`"go run" keeps no lasting program: run "make build", then "dist/myai-relay service install"`)
	}
	config := namedService()
	config.Executable = program
	if err := describeService(config, state); err != nil {
		return err
	}
	if err := startService(config); err != nil {
		return err
	}

	fmt.Printf("The service is installed, with the settings in %s.\n", state.path(configFile))
	fmt.Println(finishService(state))
	if os.Getenv("MYAI_OPENAI_KEY") != "" {
		fmt.Println("Warning: The service does not get MYAI_OPENAI_KEY: set openai_key in config.toml.")
	}
	fmt.Println(`A host that runs in a terminal must be stopped first. Then "myai-relay status" checks the service, and "myai-relay pair" adds a device.`)
	return nil
}

// describeService completes config, after checking that the host could run on the state folder.
func describeService(config *service.Config, state stateDir) error {
	if err := state.create(); err != nil {
		return err
	}
	if _, err := loadConfig(state, new(pflag.FlagSet)); err != nil {
		return err
	}
	dir, err := filepath.Abs(string(state))
	if err != nil {
		return err
	}
	config.Arguments = []string{"serve", "--state-dir", dir}
	for _, name := range serviceVariables {
		if value := os.Getenv(name); value != "" {
			config.EnvVars[name] = value
		}
	}
	return prepareService(config, stateDir(dir))
}

func startService(config *service.Config) error {
	manager, err := openService(config)
	if err != nil {
		return err
	}
	// Installing again replaces the service, which is how a moved or newer program takes over.
	if isInstalled(manager) {
		if err := removeService(manager); err != nil {
			return err
		}
	}
	if err := manager.Install(); err != nil {
		return fmt.Errorf("the service could not be installed (%w): %s", err, installAdvice)
	}
	if err := manager.Start(); err != nil {
		return fmt.Errorf("the service is installed but did not start (%w): %s", err, startAdvice)
	}
	return nil
}

// namedService is enough to find the service. Root's belongs to the system, and anyone else's to that user.
func namedService() *service.Config {
	return &service.Config{
		Name:        serviceName,
		DisplayName: "My_AI Relay",
		Description: "My_AI Relay host",
		Option:      service.KeyValue{"UserService": os.Getuid() != 0},
		EnvVars:     map[string]string{},
	}
}

func refuseSudo() error {
	if os.Getuid() == 0 && os.Getenv("SUDO_USER") != "" && os.Getenv("SUDO_USER") != "root" {
		return errors.New("under sudo the service would be root's, with another state folder: run this without sudo")
	}
	return nil
}

func uninstallService() error {
	manager, err := openService(namedService())
	if err != nil {
		return err
	}
	if !isInstalled(manager) {
		fmt.Println("This user has no service to remove.")
		return nil
	}
	if err := removeService(manager); err != nil {
		return err
	}
	fmt.Println("The service is removed. Keys, devices and conversations stay in the state folder.")
	return nil
}

func removeService(manager service.Service) error {
	_ = manager.Stop() // It may not be running.
	if err := manager.Uninstall(); err != nil {
		return fmt.Errorf("the service could not be removed (%w): %s", err, installAdvice)
	}
	return nil
}

func isInstalled(manager service.Service) bool {
	_, err := manager.Status()
	return !errors.Is(err, service.ErrNotInstalled)
}

// runProgram runs the program. Windows' service manager sends no signals, so
// under it the program runs in the background until the manager stops it.
func runProgram(ctx context.Context, run func(context.Context)) {
	if runtime.GOOS != "windows" || service.Interactive() {
		run(ctx)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	program := &managedProgram{run: func() { run(ctx) }, cancel: cancel}
	if manager, err := service.New(program, namedService()); err != nil || manager.Run() != nil {
		os.Exit(1)
	}
}

type managedProgram struct {
	run, cancel func()
	running     sync.WaitGroup
}

func (p *managedProgram) Start(service.Service) error {
	p.running.Go(p.run)
	return nil
}

func (p *managedProgram) Stop(service.Service) error {
	p.cancel()
	p.running.Wait()
	return nil
}
