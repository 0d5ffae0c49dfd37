package main

import (
	"context"

	"github.com/IBM/sarama"
)

type saramaClient struct{}

func (saramaClient) produce(server, topic, codec string, records []pair) {
	config := sarama.NewConfig()
	check(config.Producer.Compression.UnmarshalText([]byte(codec)))
	producer := must(sarama.NewAsyncProducer([]string{server}, config))
	for _, record := range records {
		producer.Input() <- &sarama.ProducerMessage{
			Topic: topic, Key: sarama.ByteEncoder(record.key), Value: sarama.ByteEncoder(record.value),
		}
	}
	check(producer.Close())
}

func (saramaClient) consumeAlone(ctx context.Context, server, topic string) {
	consumer := must(sarama.NewConsumer([]string{server}, nil))
	for _, partition := range partitions {
		messages := must(consumer.ConsumePartition(topic, partition, sarama.OffsetOldest)).Messages()
		go func() {
			for message := range messages {
				report(message.Partition, message.Offset, message.Key, message.Value)
			}
		}()
	}
	<-ctx.Done()
}

func (handler saramaClient) consumeInGroup(ctx context.Context, server, topic, group string) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	consumer := must(sarama.NewConsumerGroup([]string{server}, group, config))
	for ctx.Err() == nil {
		check(consumer.Consume(ctx, []string{topic}, handler))
	}
	check(consumer.Close())
}

func (saramaClient) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaClient) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaClient) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		session.MarkMessage(message, "")
		report(message.Partition, message.Offset, message.Key, message.Value)
	}
	return nil
}
