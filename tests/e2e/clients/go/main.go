// Drives the Go client named by the first argument. ../drivers.py describes the rest of the command line.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
)

type pair struct{ key, value []byte }

type client interface {
	produce(server, topic, codec string, records []pair)
	consumeAlone(ctx context.Context, server, topic string)
	consumeInGroup(ctx context.Context, server, topic, group string)
}

var (
	clients    = map[string]client{"sarama": saramaClient{}, "franz-go": franzClient{}, "kafka-go": segmentioClient{}}
	partitions = []int32{0, 1}
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func report(partition int32, offset int64, key, value []byte) {
	fmt.Printf("%d %d %x %x\n", partition, offset, key, value)
}

func readRecords() (records []pair) {
	input := bufio.NewReader(os.Stdin)
	for {
		if _, err := input.Peek(1); err == io.EOF {
			return records
		}
		var record pair
		must(fmt.Fscanf(input, "%x %x\n", &record.key, &record.value))
		records = append(records, record)
	}
}

func untilInputEnds() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		must(io.ReadAll(os.Stdin))
		cancel()
	}()
	return ctx
}

func main() {
	chosen, command, server, topic, rest := clients[os.Args[1]], os.Args[2], os.Args[3], os.Args[4], os.Args[5:]
	switch {
	case command == "produce":
		chosen.produce(server, topic, rest[0], readRecords())
	case len(rest) == 0:
		chosen.consumeAlone(untilInputEnds(), server, topic)
	default:
		chosen.consumeInGroup(untilInputEnds(), server, topic, rest[0])
	}
}
