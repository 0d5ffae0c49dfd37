# The usual naming of Kafka's MBeans: kafka_<domain>_<type>_<name>, with any further keys as labels.
lowercaseOutputName: true
lowercaseOutputLabelNames: true
rules:
  - {pattern: 'kafka\.coordinator\.(\w+)<type=(\w+), name=(\w+)><>Value', name: kafka_coordinator_$1_$2_$3}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)PerSec, (\w+)=([^,]+), (\w+)=([^,]+)><>Count'
    name: kafka_$1_$2_$3_total
    labels: {$4: $5, $6: $7}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)PerSec, (\w+)=([^,]+)><>Count'
    name: kafka_$1_$2_$3_total
    labels: {$4: $5}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)PerSec><>Count'
    name: kafka_$1_$2_$3_total
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+), (\w+)=([^,]+), (\w+)=([^,]+)><>Value'
    name: kafka_$1_$2_$3
    labels: {$4: $5, $6: $7, $8: $9}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+), (\w+)=([^,]+)><>Value'
    name: kafka_$1_$2_$3
    labels: {$4: $5, $6: $7}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+)><>Value'
    name: kafka_$1_$2_$3
    labels: {$4: $5}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)><>Value'
    name: kafka_$1_$2_$3
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+), (\w+)=([^,]+)><>Count'
    name: kafka_$1_$2_$3_count
    labels: {$4: $5, $6: $7}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+)><>Count'
    name: kafka_$1_$2_$3_count
    labels: {$4: $5}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)><>Count'
    name: kafka_$1_$2_$3_count
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+), (\w+)=([^,]+)><>(\d+)thPercentile'
    name: kafka_$1_$2_$3
    labels: {$4: $5, $6: $7, quantile: 0.$8}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+), (\w+)=([^,]+)><>(\d+)thPercentile'
    name: kafka_$1_$2_$3
    labels: {$4: $5, quantile: 0.$6}
  - pattern: 'kafka\.(\w+)<type=(\w+), name=([\w-]+)><>(\d+)thPercentile'
    name: kafka_$1_$2_$3
    labels: {quantile: 0.$4}
