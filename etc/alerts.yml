# Alert rules for Prometheus. Give each cluster a job of its own, with "kafka" or "odradek" in its name, and tune the
# thresholds. The kafka_* series also come from Java brokers under jmx_exporter, so a mixed cluster is covered.
groups:
  - name: odradek
    rules:
      - alert: KafkaBrokerDown
        expr: up{job=~".*(kafka|odradek).*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."

      - alert: KafkaNotOneController
        expr: sum by (job) (kafka_controller_kafkacontroller_activecontrollercount) != 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has {{ $value }} controllers. Check ZooKeeper."

      - alert: KafkaOfflinePartitions
        expr: sum by (job) (kafka_controller_kafkacontroller_offlinepartitionscount) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} have no leader. Run odradek doctor."

      - alert: KafkaUnderMinIsr
        expr: sum by (job) (kafka_server_replicamanager_underminisrpartitioncount) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} refuse writes with acks=all."

      - alert: KafkaUnderReplicatedPartitions
        expr: sum by (job) (kafka_server_replicamanager_underreplicatedpartitions) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} have a replica out of sync. Run odradek doctor."

      - alert: KafkaUncleanElection
        expr: increase(kafka_controller_controllerstats_uncleanleaderelections_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "An election may have lost records. The log of {{ $labels.instance }} names the partition."

      - alert: KafkaIsrFlapping
        expr: changes(kafka_server_replicamanager_isrshrinks_total[30m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "The followers of {{ $labels.instance }} keep falling out of sync. Check their disks and the network."

      - alert: KafkaLogDirectoryFailed
        expr: kafka_log_logmanager_offlinelogdirectorycount > 0
        labels: {severity: critical}
        annotations:
          summary: "A log directory of {{ $labels.instance }} has failed. Repair it, and restart the broker."

      - alert: KafkaDiskStalled
        expr: odradek_log_directory_stalled == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.directory }} of {{ $labels.instance }} does not answer."

      - alert: KafkaDiskFull
        expr: odradek_log_directory_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.directory }} of {{ $labels.instance }} is full, and refuses writes."

      - alert: KafkaDiskFilling
        expr: odradek_log_directory_free_bytes / odradek_log_directory_size_bytes < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.directory }} of {{ $labels.instance }} has {{ $value | humanizePercentage }} left."

      - alert: KafkaCompactionStopped
        expr: kafka_log_logcleanermanager_uncleanable_partitions_count > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot compact {{ $value }} damaged logs, which will grow."

      - alert: KafkaZooKeeperUnreachable
        expr: odradek_zookeeper_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no connection to ZooKeeper."

      - alert: KafkaDescriptorsRunningOut
        expr: process_open_fds{job=~".*(kafka|odradek).*"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its descriptors. Raise LimitNOFILE."

      - alert: KafkaConsumerStuck
        expr: >-
          kafka_consumergroup_lag > 0 and changes(kafka_consumergroup_current_offset[5m]) == 0
          and on (job, consumergroup) kafka_consumergroup_members > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.consumergroup }} is behind in {{ $labels.topic }}-{{ $labels.partition }}, and commits nothing."
