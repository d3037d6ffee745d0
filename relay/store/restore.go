package store

import (
	"database/sql"
	"errors"
	"io/fs"

	"myai-relay/relay/store/internal/pages"
)

// forgetPending is for a database that may be behind what really happened. An unused invitation may have
// been used since, a call that waited for approval may have run, and a task must not do its work again unasked.
const forgetPending = `
	DELETE FROM invitations WHERE used_by = '';
	UPDATE conversations SET waiting_call = '';
	UPDATE conversations SET task = json_set(task, '$.state', 'needs_you') WHERE iif(task = '', '', task ->> 'state') = 'working'`

// Supersede readies a database from a backup to take the place of another, which may be missing or damaged.
// Going back in time must give back no right: what was revoked stays revoked, and no invitation is good again.
func (s *Store) Supersede(replaced string) error {
	return s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec(forgetPending); err != nil {
			return err
		}
		devices, err := readTable(tx, "devices")
		if err != nil {
			return err
		}
		err = pages.Rows(replaced, func(row []any) error {
			if !devices.fits(row) || devices.value(row, "revoked") != int64(1) {
				return nil
			}
			// A device that this backup does not know may be in the next one that is restored.
			if err := devices.insert(tx, row); err != nil {
				return err
			}
			_, err := tx.Exec("UPDATE devices SET revoked = 1 WHERE key = ?", devices.value(row, "key"))
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
