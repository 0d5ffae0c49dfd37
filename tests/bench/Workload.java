// The twin of workload.c, with the Java client.

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

public class Workload {
    static final int KEYS = 100_000, PATIENCE_SECONDS = 60;
    static final List<Long> latencies = Collections.synchronizedList(new ArrayList<>());
    static final Semaphore arrivals = new Semaphore(0);

    static void consume(String servers, String topic, String group, CountDownLatch joined) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", servers, "group.id", group, "auto.offset.reset", "earliest");
        var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.subscribe(List.of(topic));
        for (boolean hasJoined = false; ; ) {
            var records = consumer.poll(Duration.ofMillis(100));
            long now = System.nanoTime();
            records.forEach(record -> latencies.add(now - ByteBuffer.wrap(record.value()).getLong()));
            arrivals.release(records.count());
            if (!hasJoined && (hasJoined = !consumer.assignment().isEmpty())) joined.countDown();
        }
    }

    static void sendRound(List<KafkaProducer<byte[], byte[]>> producers, String topic, int count, int perSecond) {
        var dice = new Random(1);
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            long due = start + i * 1_000_000_000L / perSecond;
            while (System.nanoTime() < due) LockSupport.parkNanos(due - System.nanoTime());
            int roll = dice.nextInt(100);
            byte[] value = ByteBuffer.allocate(roll < 80 ? 100 : roll < 98 ? 1000 : 10_000).putLong(due).array();
            byte[] key = ("key-" + dice.nextInt(KEYS)).getBytes();
            producers.get(i % producers.size()).send(new ProducerRecord<>(topic, key, value));
        }
    }

    static double quantileMs(double share) {
        return latencies.get((int) (share * latencies.size())) / 1e6;
    }

    public static void main(String[] arguments) throws InterruptedException {
        String servers = arguments[0], topic = arguments[1];
        int groups = Integer.parseInt(arguments[3]), perSecond = Integer.parseInt(arguments[4]);
        var producers = new ArrayList<KafkaProducer<byte[], byte[]>>();
        Map<String, Object> settings = Map.of("bootstrap.servers", servers);
        while (producers.size() < Integer.parseInt(arguments[2]))
            producers.add(new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer()));
        var joined = new CountDownLatch(groups);
        for (int number = 0; number < groups; number++) {
            String group = topic + "-" + number;
            var thread = new Thread(() -> consume(servers, topic, group, joined));
            thread.setDaemon(true);
            thread.start();
        }
        if (!joined.await(PATIENCE_SECONDS, TimeUnit.SECONDS)) throw new AssertionError("a group has not joined");

        for (var input = new Scanner(System.in); input.hasNextLine(); latencies.clear()) {
            int count = Math.max((int) (Double.parseDouble(input.nextLine()) * perSecond), 1);
            sendRound(producers, topic, count, perSecond);
            if (!arrivals.tryAcquire(count * groups, PATIENCE_SECONDS, TimeUnit.SECONDS))
                throw new AssertionError("records are missing");
            Collections.sort(latencies);
            System.out.printf(Locale.ROOT, "{\"records\": %d, \"p50\": %f, \"p99\": %f, \"p99.9\": %f}%n",
                    count, quantileMs(0.5), quantileMs(0.99), quantileMs(0.999));
        }
    }
}
