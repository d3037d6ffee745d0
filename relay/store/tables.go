package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A table recognises its rows by their types. No two tables of the host have rows of one shape.
type table struct {
	name    string
	columns []tableColumn
}

type tableColumn struct {
	name, kind string
	hasDefault bool
}

func readTable(tx *sql.Tx, name string) (table, error) {
	columns, err := queryAll(tx, func(c *tableColumn) []any { return []any{&c.name, &c.kind, &c.hasDefault} },
		"SELECT name, type, dflt_value IS NOT NULL FROM pragma_table_info(?) ORDER BY cid", name)
	return table{name, columns}, err
}

func readTables(tx *sql.Tx) ([]table, error) {
	names, err := queryAll(tx, column[string], "SELECT name FROM sqlite_schema WHERE type = 'table'")
	tables := make([]table, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		tables[i], err = readTable(tx, names[i])
	}
	return tables, err
}

// fits allows a row to lack the last columns, as it does if a migration added them later.
func (t table) fits(row []any) bool {
	for i, c := range t.columns {
		if i >= len(row) && !c.hasDefault || i < len(row) && kindOf(row[i]) != c.kind {
			return false
		}
	}
	return len(row) <= len(t.columns)
}

func kindOf(value any) string {
	switch value := value.(type) {
	case int64:
		return "INTEGER"
	case []byte:
		return "BLOB"
	case string:
		if utf8.ValidString(value) {
			return "TEXT"
		}
	}
	return ""
}

// value returns nil for a column that the row lacks.
func (t table) value(row []any, name string) any {
	if i := slices.IndexFunc(t.columns, func(c tableColumn) bool { return c.name == name }); i < len(row) {
		return row[i]
	}
	return nil
}

// insert passes over a row whose key is taken.
func (t table) insert(tx *sql.Tx, row []any) error {
	names := make([]string, len(row))
	for i := range row {
		names[i] = t.columns[i].name
	}
	_, err := tx.Exec(fmt.Sprintf("INSERT OR IGNORE INTO %s (%s) VALUES (?%s)", t.name, strings.Join(names, ", "), strings.Repeat(", ?", len(row)-1)), row...)
	return err
}
