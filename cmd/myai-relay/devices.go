package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"myai-relay/relay/protocol"
)

func devicesCommand(state *stateDir) *cobra.Command {
	cmd := report(state, "devices", "List the paired devices", protocol.ListDevices, &protocol.None{}, printDevices)
	cmd.AddCommand(revokeCommand(state), transferCommand(state))
	return cmd
}

func revokeCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Cut a device off, at once and for good, with the devices that it invited",
		Example: "  myai-relay devices     find the ID\n  myai-relay devices revoke 3f9a1c27b0de",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one device by its ID: \"myai-relay devices\" lists them")
			}
			revoked, err := ask(cmd.Context(), *state, protocol.RevokeDevice, protocol.Ref{ID: args[0]})
			for _, device := range revoked {
				fmt.Printf("Revoked %s.\n", describeDevice(device))
			}
			return err
		},
	}
}

func transferCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:     "transfer OLD NEW",
		Short:   "Give a machine that was paired again the conversations of its old pairing, which is revoked",
		Example: "  myai-relay devices transfer     list the revoked devices that still own conversations\n  myai-relay devices transfer 3f9a1c27b0de 81c0d4e5a6f2",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return listFormerDevices(cmd.Context(), *state)
			}
			moved, err := ask(cmd.Context(), *state, protocol.TransferDevice, protocol.Transfer{From: args[0], To: args[1]})
			if err == nil {
				fmt.Printf("%s has taken the place of %s, which is revoked. Conversations moved: %d.\n", args[1], args[0], moved.Conversations)
			}
			return err
		},
	}
}

// listFormerDevices helps with a transfer that lacks its IDs, and so always returns an error.
func listFormerDevices(ctx context.Context, state stateDir) error {
	former, err := ask(ctx, state, protocol.ListFormerDevices, protocol.None{})
	if err != nil {
		return err
	}
	if len(former) > 0 {
		fmt.Println("These revoked devices still own conversations:")
		printDevices(former)
	}
	return errors.New("name the old device and the new one by their IDs: \"myai-relay devices\" lists those that are paired")
}

func printDevices(devices []protocol.Device) {
	if len(devices) == 0 {
		fmt.Println("No device is paired. \"myai-relay pair\" prints a connection string.")
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tKIND\tLAST SEEN\tINVITED BY")
	for _, device := range devices {
		seen := "online"
		if !device.Online {
			seen = formatTime(device.LastSeen)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", device.ID, device.Name, kindOf(device), seen, inviterOf(device))
	}
	table.Flush()
}

func describeDevice(device protocol.Device) string {
	guest := ""
	if device.Guest {
		guest = ", a guest"
	}
	return fmt.Sprintf("%q (ID %s)%s, invited by %s", device.Name, device.ID, guest, inviterOf(device))
}

func kindOf(device protocol.Device) string {
	switch {
	case device.Guest:
		return "guest"
	case device.Restricted:
		return "gateway"
	case device.Worker:
		return "worker"
	}
	return "device"
}

// inviterOf gives a device's ID with its name, so that no name can pass for the host.
func inviterOf(device protocol.Device) string {
	if device.Inviter == "" {
		return "this host"
	}
	return fmt.Sprintf("%q (ID %s)", device.InvitedBy, device.Inviter)
}
