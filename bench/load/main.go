// Command load puts dist/myai-relay under 1,000 clients, 100 streaming turns and
// thousands of strangers, all on loopback. With -soak it repeats that with
// faults, and reports what the host holds as time passes. Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// The clients and the host together fill two cores, so the tail of one round says little.
	roundCount    = 5
	turnCount     = 100
	clientsInTurn = 10
	tokenCount    = 500
	tokenGap      = 20 * time.Millisecond
	strangerCount = 5000
)

func main() {
	soak := flag.Duration("soak", 0, "how long to repeat the load, with faults")
	flag.Parse()
	if err := run(context.Background(), *soak); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, soak time.Duration) (err error) {
	model := startModel()
	defer model.Close()
	host, err := startHost(ctx, model.URL)
	if err != nil {
		return err
	}
	defer func() {
		if host.stop(); err != nil {
			err = fmt.Errorf("%w; the host printed: %.600s", err, &host.stderr)
		}
	}()
	devices := make([]*device, turnCount*clientsInTurn)
	for i := range devices {
		if devices[i], err = pairDevice(ctx, host); err != nil {
			return err
		}
	}
	if soak > 0 {
		return runSoak(ctx, host, devices, soak)
	}

	fmt.Printf("%d clients, %d turns at 50 tokens a second\n", len(devices), turnCount)
	var all []time.Duration
	for i := range roundCount {
		delays, err := round(ctx, devices, 0)
		if err != nil {
			return err
		}
		all = append(all, delays...)
		fmt.Printf("  round %d: %s; every answer arrived whole\n", i+1, spread(delays))
	}
	fmt.Printf("  delay added to a token, p50 / p99: %s (target: p99 50 ms)\n", spread(all))
	fmt.Printf("  the host's peak memory: %d MiB (target: 300 MiB)\n", host.memoryMiB("VmHWM"))
	return withStrangers(ctx, host, devices[0])
}

// round runs one turn in each of turnCount new conversations. faultShare of the devices lose their link in it.
func round(ctx context.Context, devices []*device, faultShare float64) ([]time.Duration, error) {
	var (
		turns  sync.WaitGroup
		mu     sync.Mutex
		delays []time.Duration
		failed error
	)
	for group := range slices.Chunk(devices, clientsInTurn) {
		turns.Go(func() {
			time.Sleep(rand.N(time.Second))
			measured, err := converse(ctx, group, faultShare)
			mu.Lock()
			defer mu.Unlock()
			delays = append(delays, measured...)
			if err != nil {
				failed = err
			}
		})
	}
	turns.Wait()
	return delays, failed
}

func withStrangers(ctx context.Context, host *host, paired *device) error {
	quiet, err := paired.timePings(ctx)
	if err != nil {
		return err
	}
	defer trickle(host.address, strangerCount)()
	crowded, err := paired.timePings(ctx)
	if err != nil {
		return err
	}
	startedAt := time.Now()
	if _, err := pairDevice(ctx, host); err != nil {
		return err
	}
	fmt.Printf("A paired device's request, p50 / p99: %s alone, %s beside %d trickling strangers\n", spread(quiet), spread(crowded), strangerCount)
	fmt.Printf("  a new pairing among them: %s\n", time.Since(startedAt).Round(time.Millisecond))
	return nil
}

func runSoak(ctx context.Context, host *host, devices []*device, length time.Duration) error {
	const faultShare, strangers, reports = 0.2, 200, 10
	startedAt, reported := time.Now(), 0
	for rounds := 1; time.Since(startedAt) < length; rounds++ {
		disperse := trickle(host.address, strangers)
		_, err := round(ctx, devices, faultShare)
		disperse()
		if err != nil {
			return err
		}
		if elapsed := time.Since(startedAt); elapsed >= length*time.Duration(reported)/reports {
			reported++
			time.Sleep(time.Second)
			fmt.Printf("%6s, round %3d: %s\n", elapsed.Round(time.Second), rounds, host.holdings())
		}
	}
	for _, d := range devices {
		d.connection.Close()
	}
	time.Sleep(2 * time.Second)
	fmt.Printf("With every client gone: %s, %d goroutines\n", host.holdings(), host.stop())
	return nil
}

func spread(times []time.Duration) string {
	slices.Sort(times)
	at := func(share float64) float64 { return times[int(share*float64(len(times)-1))].Seconds() * 1000 }
	return fmt.Sprintf("%.2f / %.2f ms", at(0.5), at(0.99))
}
