.PHONY: generate install run test

generate:
	go tool controller-gen object crd rbac:roleName=database-operator paths=./api/... paths=./internal/... output:crd:dir=config/crd

install:
	kubectl apply -f config/crd

run:
	go run kubectl-reconcile.dev/clients/go/cmd/with-sidecar --operator database-operator --track databases.db.example.com -- go run ./cmd

# Needs KUBEBUILDER_ASSETS, as any envtest does.
test:
	go test ./...
