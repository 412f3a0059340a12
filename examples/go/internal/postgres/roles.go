package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "example.com/database-operator/api/v1"
)

// ErrPrivilege is wrapped by the error for a privilege that PostgreSQL does not have.
var ErrPrivilege = errors.New("use select, insert, update, delete or all")

// SetRoles makes the database's roles exactly these, with exactly these privileges, in one transaction.
func (Server) SetRoles(ctx context.Context, database, owner string, roles []api.Role) error {
	log.FromContext(ctx).Info("Setting roles", "database", database)
	existing, err := rolesOf(ctx, database, owner)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, name := range existing {
		fmt.Fprintf(&script, "DROP OWNED BY %s;", pq.QuoteIdentifier(name))
		if !slices.ContainsFunc(roles, func(role api.Role) bool { return database+"_"+role.Name == name }) {
			fmt.Fprintf(&script, "DROP ROLE %s;", pq.QuoteIdentifier(name))
		}
	}
	for _, role := range roles {
		if !slices.Contains([]string{"select", "insert", "update", "delete", "all"}, role.Privilege) {
			return fmt.Errorf("the role %s asks for the privilege %q: %w", role.Name, role.Privilege, ErrPrivilege)
		}
		name := pq.QuoteIdentifier(database + "_" + role.Name)
		if !slices.Contains(existing, database+"_"+role.Name) {
			fmt.Fprintf(&script, "CREATE ROLE %s LOGIN; COMMENT ON ROLE %[1]s IS %s;", name, pq.QuoteLiteral(owner))
		}
		fmt.Fprintf(&script, "GRANT %s ON %s TO %s;", role.Privilege, pq.QuoteIdentifier(cmp.Or(role.Table, "items")), name)
	}
	return exec(ctx, database, script.String())
}

// SetPassword gives every role of the database this password.
func (Server) SetPassword(ctx context.Context, database, owner, password string) error {
	log.FromContext(ctx).Info("Setting the password", "database", database)
	roles, err := rolesOf(ctx, database, owner)
	for _, role := range roles {
		statement := fmt.Sprintf("ALTER ROLE %s PASSWORD %s", pq.QuoteIdentifier(role), pq.QuoteLiteral(password))
		err = errors.Join(err, exec(ctx, "postgres", statement))
	}
	return err
}

func rolesOf(ctx context.Context, database, owner string) ([]string, error) {
	return query(ctx, "postgres",
		`SELECT rolname FROM pg_roles WHERE starts_with(rolname, $1) AND shobj_description(oid, 'pg_authid') = $2`,
		database+"_", owner)
}
