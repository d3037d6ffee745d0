package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"myai-relay/agentloop"
	"myai-relay/relay/store"
)

func repairCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:     "repair",
		Short:   "Recover what can be read of a damaged database, and keep the original; the host may be running",
		Example: "  myai-relay doctor     says whether the database is damaged\n  myai-relay repair",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			switch err := store.Check(ctx, state.path(databaseFile)); {
			case err == nil:
				fmt.Println("The database is sound, so nothing was changed.")
				return nil
			case errors.Is(err, fs.ErrNotExist):
				return fmt.Errorf("the state folder %s has no database: name the right one with --state-dir", *state)
			case !store.IsDamaged(err):
				return state.explain(err)
			}
			return state.explain(state.maintain(ctx, func(m *maintenance) error { return m.repair(ctx) }))
		},
	}
}

func (m *maintenance) repair(ctx context.Context) error {
	if err := m.pauseHost(ctx); err != nil {
		return err
	}
	database, err := store.Open(m.staging.path(databaseFile))
	if err != nil {
		return err
	}
	recovery, err := database.Recover(ctx, m.state.path(databaseFile), agentloop.NewStart)
	if err := cmp.Or(err, database.Close()); err != nil {
		return err
	}
	kept, err := m.install(damagedPrefix)
	if err != nil {
		return err
	}
	fmt.Printf("The database was rebuilt from what could be read. Conversations: %d. Paired devices: %d.\n", recovery.Conversations, recovery.Devices)
	for _, title := range recovery.Incomplete {
		fmt.Printf("Entries are missing from: %s\n", printable(title))
	}
	fmt.Printf("The damaged original is in %s.\n", kept)
	fmt.Println(`A device that "myai-relay devices" no longer lists must pair again. If more is missing, "myai-relay restore" puts a backup in place.`)
	return nil
}
