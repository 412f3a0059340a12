// Package postgres does the operator's work on a PostgreSQL server. It knows nothing of steps.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/lib/pq"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Server is the one that PGHOST, PGPORT, PGUSER, PGPASSWORD and PGSSLMODE name.
// A database or role that the operator made has its owner as its comment.
type Server struct{}

// Owner returns the comment of a database, and whether the database exists.
func (Server) Owner(ctx context.Context, database string) (owner string, exists bool, err error) {
	owners, err := query(ctx, "postgres",
		`SELECT coalesce(shobj_description(oid, 'pg_database'), '') FROM pg_database WHERE datname = $1`, database)
	if err != nil || len(owners) == 0 {
		return "", false, err
	}
	return owners[0], true, nil
}

// Create makes a database. CREATE DATABASE cannot be in a transaction, so the database gets its name only
// together with its comment. Otherwise a crash could leave one that looks like someone else's.
func (Server) Create(ctx context.Context, database, owner string) error {
	draft := pq.QuoteIdentifier(database + "_draft")
	return exec(ctx, "postgres",
		"DROP DATABASE IF EXISTS "+draft,
		"CREATE DATABASE "+draft,
		fmt.Sprintf("COMMENT ON DATABASE %s IS %s; ALTER DATABASE %[1]s RENAME TO %[3]s",
			draft, pq.QuoteLiteral(owner), pq.QuoteIdentifier(database)))
}

// Drop removes a database and its roles, as far as they are the owner's.
func (s Server) Drop(ctx context.Context, database, owner string) error {
	found, _, err := s.Owner(ctx, database)
	if err == nil && found == owner {
		err = exec(ctx, "postgres", "DROP DATABASE "+pq.QuoteIdentifier(database)+" WITH (FORCE)")
	}
	if err != nil {
		return err
	}
	roles, err := rolesOf(ctx, database, owner)
	for _, role := range roles {
		err = errors.Join(err, exec(ctx, "postgres", "DROP ROLE "+pq.QuoteIdentifier(role)))
	}
	return err
}

// Seed replaces the rows of the table "items". It keeps the table, and so the grants on it.
func (Server) Seed(ctx context.Context, database string, rows int64) error {
	log.FromContext(ctx).Info("Seeding", "database", database)
	return exec(ctx, database, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS items (id bigint PRIMARY KEY);
		TRUNCATE items; INSERT INTO items SELECT generate_series(1, %d)`, rows))
}

// Seeded says whether [Server.Seed] has run. That is one transaction, so the table exists only if it has ended.
func (Server) Seeded(ctx context.Context, database string) (bool, error) {
	tables, err := query(ctx, database, `SELECT tablename::text FROM pg_tables WHERE tablename = 'items'`)
	return len(tables) > 0, err
}

// exec runs the scripts in turn, each as one transaction.
func exec(ctx context.Context, database string, scripts ...string) error {
	connection, err := sql.Open("postgres", "dbname="+database)
	if err != nil {
		return err
	}
	defer connection.Close()
	for _, script := range scripts {
		if _, err := connection.ExecContext(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

// query returns a column of text.
func query(ctx context.Context, database, statement string, args ...any) (values []string, err error) {
	connection, err := sql.Open("postgres", "dbname="+database)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	err = connection.QueryRowContext(ctx, "SELECT ARRAY("+statement+")", args...).Scan(pq.Array(&values))
	return values, err
}
