package main

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

type franzClient struct{}

func (franzClient) produce(server, topic, codec string, records []pair) {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	producer := must(kgo.NewClient(kgo.SeedBrokers(server), kgo.ProducerBatchCompression(codecs[codec])))
	defer producer.Close()
	var batch []*kgo.Record
	for _, record := range records {
		batch = append(batch, &kgo.Record{Topic: topic, Key: record.key, Value: record.value})
	}
	check(producer.ProduceSync(context.Background(), batch...).FirstErr())
}

func (client franzClient) consumeAlone(ctx context.Context, server, topic string) {
	consumer := must(kgo.NewClient(kgo.SeedBrokers(server), kgo.ConsumeTopics(topic)))
	defer consumer.Close()
	client.poll(ctx, consumer)
}

func (client franzClient) consumeInGroup(ctx context.Context, server, topic, group string) {
	consumer := must(kgo.NewClient(kgo.SeedBrokers(server), kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group)))
	defer consumer.Close()
	client.poll(ctx, consumer)
	check(consumer.CommitUncommittedOffsets(context.Background()))
}

func (franzClient) poll(ctx context.Context, consumer *kgo.Client) {
	for fetches := consumer.PollFetches(ctx); ctx.Err() == nil; fetches = consumer.PollFetches(ctx) {
		check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { report(record.Partition, record.Offset, record.Key, record.Value) })
	}
}
