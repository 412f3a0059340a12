// Calls Begin and then gets the object from the API server, for each Bucket in turn, as a reconciler would.
// It prints the two lists of times, in milliseconds, as JSON.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"example.com/bucket-operator/api"
	"kubectl-reconcile.dev/clients/go/sidecar"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	ctx := context.Background()
	types := must(api.SchemeBuilder.Build())
	reader := must(client.New(ctrl.GetConfigOrDie(), client.Options{Scheme: types}))
	plans := must(sidecar.New(types, sidecar.Options{}))
	var buckets api.BucketList
	check(reader.List(ctx, &buckets))

	var times [2][]float64
	for _, bucket := range buckets.Items {
		start := time.Now()
		plan := must(plans.Begin(ctx, &bucket))
		between := time.Now()
		check(reader.Get(ctx, client.ObjectKeyFromObject(&bucket), &api.Bucket{}))
		times[1] = append(times[1], time.Since(between).Seconds()*1000)
		times[0] = append(times[0], between.Sub(start).Seconds()*1000)
		if plan.Action != sidecar.None {
			check(fmt.Errorf("%s was planned as %s", bucket.Name, plan.Action))
		}
	}
	check(json.NewEncoder(os.Stdout).Encode(times))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
