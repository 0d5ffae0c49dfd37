import java.util.Arrays;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ParameterTool;

/**
 * Shout SERVERS [--SETTING VALUE]...
 *
 * <p>Copies the topic "quiet" to "loud" in capitals, exactly once. The settings are Flink's.
 */
public class Shout {
    /** Ends the JVM when a checkpoint that covers the record "crash" is complete, before the sink hears of it. */
    static class Crash implements MapFunction<String, String>, CheckpointedFunction, CheckpointListener {
        private boolean seen;
        private long fatalCheckpoint = Long.MAX_VALUE;

        @Override
        public String map(String value) {
            seen |= value.equals("crash");
            return value;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) {}

        @Override
        public void snapshotState(FunctionSnapshotContext context) {
            if (seen) {
                fatalCheckpoint = Math.min(fatalCheckpoint, context.getCheckpointId());
            }
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            if (checkpoint >= fatalCheckpoint) {
                Runtime.getRuntime().halt(42);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        var source = KafkaSource.<String>builder()
                .setBootstrapServers(arguments[0])
                .setTopics("quiet")
                .setGroupId("shout")
                .setValueOnlyDeserializer(new SimpleStringSchema())
                .build();
        var sink = KafkaSink.<String>builder()
                .setBootstrapServers(arguments[0])
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix("shout")
                // The default of an hour is above what a broker allows by default.
                .setProperty("transaction.timeout.ms", "900000")
                .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
                        .setTopic("loud")
                        .setValueSerializationSchema(new SimpleStringSchema())
                        .build())
                .build();

        var settings = ParameterTool.fromArgs(Arrays.copyOfRange(arguments, 1, arguments.length));
        var job = StreamExecutionEnvironment.createLocalEnvironment(1, settings.getConfiguration());
        var quiet = job.fromSource(source, WatermarkStrategy.noWatermarks(), "quiet");
        // Of two branches in one task, the first hears of a checkpoint first.
        quiet.map(new Crash());
        quiet.map(String::toUpperCase).sinkTo(sink);
        job.execute();
    }
}
